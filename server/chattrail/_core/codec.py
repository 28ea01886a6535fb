"""Converting our values to plain JSON data, and back."""

from collections.abc import Callable
from enum import Enum, EnumType
from typing import Any, TypeVar

import orjson
from cattrs import Converter
from cattrs.fns import identity

T = TypeVar("T")

_whole = Converter()
_compact = Converter(omit_if_default=True, detailed_validation=False)
# Our own JSON needs no visit to each plain value, such as every line of a diff.
_STRINGS, _SCALARS = tuple[str, ...], (str | None, int | None, dict[str, Any] | str)
_compact.register_unstructure_hook_func(lambda kind: kind in (_STRINGS, *_SCALARS), identity)
_compact.register_structure_hook_func(lambda kind: kind == _STRINGS, lambda value, _: tuple(value))
_compact.register_structure_hook_func(lambda kind: kind in _SCALARS, lambda value, _: value)


@_compact.register_structure_hook_factory(lambda kind: isinstance(kind, EnumType))
def _by_value(kind: type[Enum]) -> Callable[[Any, Any], Enum]:
    """Return a hook that finds a member in a dictionary, several times quicker than the enum."""
    members = {member.value: member for member in kind}
    return lambda value, _: members.get(value) or kind(value)


def to_json_data(value: object) -> Any:
    """Return plain data with every field present, which is the form of public JSON."""
    return _whole.unstructure(value)


def compact(value: object, kind: Any = None) -> Any:
    """Return plain data without the fields that hold their default, as the archive stores it."""
    return _compact.unstructure(value, kind)


def encode(value: object) -> bytes:
    # cattrs leaves a named tuple of plain values as it is, which orjson refuses.
    return orjson.dumps(compact(value), default=tuple)


def decode(data: bytes | str, kind: type[T]) -> T:
    return restore(orjson.loads(data), kind)


def restore(data: object, kind: type[T]) -> T:
    """Return the value whose compact form is `data`."""
    return _compact.structure(data, kind)
