"""Checking the JSON that a client sends, and converting it to the types of `protocol`."""

from typing import Any, Literal, TypeVar, get_args, get_origin

from attrs import evolve, fields_dict
from cattrs import BaseValidationError, Converter, ForbiddenExtraKeysError, transform_error

from chattrail._core.errors import UsageError
from chattrail._lsp.protocol import Options

T = TypeVar("T")

_NAMES = {str: "a string", int: "a whole number", bool: "true or false"}


def read(given: object, kind: type[T]) -> T:
    """Convert JSON to `kind`, taking a null as a field left out. Raises UsageError if invalid."""
    try:
        return _converter.structure(_fields(given), kind)
    except BaseValidationError as error:
        mistakes = transform_error(error, path="", format_exception=_describe)
        raise UsageError("; ".join(map(_field_first, mistakes))) from None


def read_options(given: object) -> tuple[Options, list[str]]:
    """Return the options, and a message for each invalid one, which keeps its default."""
    options, mistakes = Options(), []
    try:
        settings = _fields(given)
    except UsageError as error:
        return options, [str(error)]
    for name, value in settings.items():
        if name not in fields_dict(Options):
            mistakes.append(f"{name}: no such setting (try {', '.join(fields_dict(Options))})")
            continue
        try:
            options = evolve(options, **{name: getattr(read({name: value}, Options), name)})
        except UsageError as error:
            mistakes.append(str(error))
    return options, mistakes


def _fields(given: object) -> dict[str, Any]:
    # Lua cannot tell an empty object from an empty array.
    if given is None or given == []:
        return {}
    if not isinstance(given, dict):
        raise UsageError("expected an object")
    return {name: value for name, value in given.items() if value is not None}


def _strict_scalar(value: object, kind: type) -> object:
    """Require exactly this type. cattrs would turn `5` into "5", and "no" into true."""
    if type(value) is not kind:
        raise ValueError(f"expected {_NAMES[kind]}")
    return value


def _strict_strings(value: object, _kind: object) -> object:
    if not isinstance(value, list) or not all(isinstance(item, str) for item in value):
        raise ValueError("expected a list of strings")
    return value


def _describe(error: BaseException, kind: object) -> str:
    if isinstance(error, KeyError):
        return "required"
    if isinstance(error, ForbiddenExtraKeysError):
        return f"no such field: {', '.join(sorted(error.extra_fields))}"
    if get_origin(kind) is Literal:
        return f"expected one of {', '.join(get_args(kind))}"
    return str(error)


def _field_first(mistake: str) -> str:
    """Turn cattrs's `reason @ field` into `field: reason`."""
    reason, _, path = mistake.rpartition(" @ ")
    return f"{path.removeprefix('.')}: {reason}" if path else reason


_converter = Converter(forbid_extra_keys=True)
_converter.register_structure_hook_func(lambda kind: kind == list[str], _strict_strings)
for _scalar in _NAMES:
    _converter.register_structure_hook(_scalar, _strict_scalar)
