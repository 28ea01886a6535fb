"""A folder with a file for each chat, in which we replace or remove only what we wrote."""

from collections.abc import Sequence
from contextlib import closing
from pathlib import Path

from chattrail._core import paths
from chattrail._core.atomic_write import atomic_write, explain_write_errors, make_folder
from chattrail._core.cancel import check_cancelled
from chattrail._export import manifest
from chattrail._export.index import index
from chattrail._export.manifest import Written, checksum, checksum_of
from chattrail._export.names import file_names
from chattrail._export.options import ExportOptions, ExportResult
from chattrail._export.rendering import Rendered, render_each
from chattrail._query.catalog import Catalog


def export_folder(
    catalog: Catalog, numbers: Sequence[int], path: Path, options: ExportOptions
) -> ExportResult:
    make_folder(path)
    folder = _Folder(path, options)
    files: dict[int, Path | None] = dict.fromkeys(numbers)
    masked = 0
    try:
        with closing(render_each(catalog, numbers, options, paths.resolve(path))) as chats:
            for rendered in chats:
                check_cancelled()
                files[rendered.number] = folder.put_chat(rendered)
                masked += rendered.masked
        written = folder.written
        index_path = folder.put_index()
    finally:
        folder.save_manifest()
    return ExportResult(
        chats=len(numbers),
        files=tuple(filter(None, files.values())),
        written=written,
        masked=masked,
        skipped=tuple(folder.skipped),
        index=index_path,
    )


class _Folder:
    def __init__(self, path: Path, options: ExportOptions) -> None:
        self.written = 0
        self.skipped: list[Path] = []
        self._path = path
        self._options = options
        self._saved = manifest.load(path)
        self._manifest = dict(self._saved)
        self._names = {file.id: name for name, file in self._chats().items()}

    def put_chat(self, rendered: Rendered) -> Path | None:
        chat, format = rendered.chat, self._options.format
        usual, spare = file_names(chat, format)
        former = self._names.get(chat.id)
        is_taken = usual in self._manifest and self._manifest[usual].id != chat.id
        name = spare if is_taken or former == spare else usual
        if former not in (None, name) and not self._may_replace(former):
            return None
        data = rendered.data
        time = chat.created_at or chat.updated_at
        file = Written(
            checksum(data), chat.id, chat.title, time, rendered.project, chat.message_count
        )
        path = self._put(name, data, file)
        if path and former and former != name:
            with explain_write_errors(self._path / former):
                (self._path / former).unlink(missing_ok=True)
            del self._manifest[former]
        return path

    def put_index(self) -> Path | None:
        """It lists the chats of earlier exports too."""
        data = index(self._options.format, self._chats())
        return (
            None
            if data is None
            else self._put(f"index.{self._options.format}", data, Written(checksum(data)))
        )

    def save_manifest(self) -> None:
        if self._manifest != self._saved:
            manifest.save(self._path, self._manifest)

    def _chats(self) -> manifest.Manifest:
        suffix = f".{self._options.format}"
        return {
            name: file for name, file in self._manifest.items() if file.id and name.endswith(suffix)
        }

    def _put(self, name: str, data: bytes, file: Written) -> Path | None:
        path = self._path / name
        if checksum_of(path) != file.checksum:
            if not self._may_replace(name):
                return None
            with atomic_write(path) as draft:
                draft.write(data)
            self.written += 1
        self._manifest[name] = file
        return path

    def _may_replace(self, name: str) -> bool:
        """If not, the file is noted as skipped."""
        ours = self._manifest.get(name)
        if self._options.force or checksum_of(self._path / name) in (None, ours and ours.checksum):
            return True
        self.skipped.append(self._path / name)
        return False
