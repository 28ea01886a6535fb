"""What a program or library needs from its system, read without running it."""

import hashlib
import struct
from dataclasses import dataclass

import lief

_MAGIC = (b"\x7fELF", b"MZ\x90\0", b"\xcf\xfa\xed\xfe", b"\xca\xfe\xba\xbe")
_PROCESSORS = {"X86_64": "x64", "AMD64": "x64", "AARCH64": "arm64", "ARM64": "arm64"}


@dataclass(frozen=True)
class Binary:
    target: str
    libraries: list[str]
    search_path: list[str]
    """Where it looks for them, relative to its own folder."""
    oldest_system: tuple[int, ...] = ()
    """The version of glibc or macOS that it needs."""
    signature: str = "absent"
    """On macOS: absent, intact or broken."""


def is_binary(data):
    return data.startswith(_MAGIC)


def read_binaries(path):
    """One for each processor that the file supports."""
    if lief.is_macho(str(path)):
        data = path.read_bytes()
        # LIEF frees the parts with the whole, so it must stay in a variable.
        whole = lief.MachO.parse(str(path))
        return [_macho(part, data[part.fat_offset :]) for part in whole]
    binary = lief.parse(str(path))
    return [_elf(binary) if isinstance(binary, lief.ELF.Binary) else _pe(binary)]


def _elf(binary):
    entries = binary.dynamic_entries
    folders = [folder for entry in entries for folder in getattr(entry, "paths", [])]
    glibc = [
        tuple(map(int, version.name.removeprefix("GLIBC_").split(".")))
        for library in binary.symbols_version_requirement
        for version in library.get_auxiliary_symbols()
        if version.name.startswith("GLIBC_2")
    ]
    return Binary(
        f"linux-{_PROCESSORS[binary.header.machine_type.name]}",
        list(binary.libraries),
        [folder.replace("$ORIGIN", ".") for folder in folders if folder.startswith("$ORIGIN")],
        max(glibc, default=()),
    )


def _pe(binary):
    return Binary(f"win32-{_PROCESSORS[binary.header.machine.name]}", list(binary.libraries), ["."])


def _macho(binary, data):
    own_name = lief.MachO.LoadCommand.TYPE.ID_DYLIB
    folders = [rpath.path for rpath in binary.rpaths if rpath.path.startswith("@loader_path")]
    oldest = binary.build_version.minos if binary.build_version else binary.version_min.version
    signature = binary.code_signature
    return Binary(
        f"darwin-{_PROCESSORS[binary.header.cpu_type.name]}",
        [library.name for library in binary.libraries if library.command != own_name],
        [folder.replace("@loader_path", ".") for folder in folders],
        tuple(oldest[:2]),
        _check_signature(data, signature.data_offset) if signature else "absent",
    )


def _check_signature(data, start):
    """Compare each page of the file with its hash in the code directory, as macOS does."""
    (count,) = struct.unpack_from(">I", data, start + 8)
    slots = dict(struct.iter_unpack(">II", data[start + 12 : start + 12 + 8 * count]))
    directory = start + slots[0]
    hashes, _, _, pages, limit, size, kind, _, page_bits = struct.unpack_from(
        ">5I4B", data, directory + 16
    )
    algorithm = {1: hashlib.sha1, 2: hashlib.sha256}[kind]
    code, page = data[:limit], 1 << page_bits
    actual = b"".join(algorithm(code[at : at + page]).digest() for at in range(0, limit, page))
    recorded = data[directory + hashes : directory + hashes + pages * size]
    return "intact" if actual == recorded else "broken"
