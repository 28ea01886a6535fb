"""Converting our values to plain JSON data, and back."""

from functools import cache
from typing import TYPE_CHECKING, Any, TypeVar

import orjson

if TYPE_CHECKING:
    from cattrs import Converter

T = TypeVar("T")

_STRINGS, _SCALARS = tuple[str, ...], (str | None, int | None, dict[str, Any] | str)


def to_json_data(value: object) -> Any:
    """Return plain data with every field present, which is the form of public JSON."""
    return _whole().unstructure(value)


def compact(value: object, kind: Any = None) -> Any:
    """Return plain data without the fields that hold their default, as the archive stores it."""
    return _compact().unstructure(value, kind)


def encode(value: object) -> bytes:
    # cattrs leaves a named tuple of plain values as it is, which orjson refuses.
    return orjson.dumps(compact(value), default=tuple)


def decode(data: bytes | str, kind: type[T]) -> T:
    return restore(orjson.loads(data), kind)


def restore(data: object, kind: type[T]) -> T:
    """Return the value whose compact form is `data`."""
    return _compact().structure(data, kind)


@cache
def _whole() -> "Converter":
    from cattrs import Converter  # Slow to import, and `list` converts nothing.

    return Converter()


@cache
def _compact() -> "Converter":
    from cattrs import Converter
    from cattrs.fns import identity

    converter = Converter(omit_if_default=True, detailed_validation=False)
    # Our own JSON needs no visit to each plain value, such as every line of a diff.
    converter.register_unstructure_hook_func(lambda kind: kind in (_STRINGS, *_SCALARS), identity)
    converter.register_structure_hook_func(lambda kind: kind == _STRINGS, lambda v, _: tuple(v))
    converter.register_structure_hook_func(lambda kind: kind in _SCALARS, lambda v, _: v)
    return converter
