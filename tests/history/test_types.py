"""`chattrail.types` has every type that a program using History can meet."""

import inspect
from typing import get_args, get_type_hints

import attrs
import pytest

import chattrail
from chattrail import History, types
from chattrail._core import errors

PUBLIC = {name: getattr(types, name) for name in types.__all__}


def reachable_types():
    """Our classes in the annotations of History's public methods, and in their fields in turn."""
    methods = [one for name, one in vars(History).items() if not name.startswith("_")]
    pending = [hint for one in methods for hint in get_type_hints(one, None, PUBLIC).values()]
    found = set()
    while pending:
        hint = pending.pop()
        pending += hint if isinstance(hint, list) else get_args(hint)
        if inspect.isclass(hint) and hint.__module__.startswith("chattrail") and hint not in found:
            found.add(hint)
            pending += get_type_hints(hint).values() if attrs.has(hint) else ()
    return found


def test_it_has_exactly_the_types_of_the_public_methods_and_the_errors():
    raised = {
        kind
        for kind in vars(errors).values()
        if inspect.isclass(kind) and issubclass(kind, errors.ChattrailError)
    }
    assert set(PUBLIC.values()) == reachable_types() | raised


def test_the_package_gives_the_same_classes():
    assert (chattrail.Filter, chattrail.ChattrailError) == (types.Filter, types.ChattrailError)


def test_other_names_of_the_private_modules_are_not_given():
    with pytest.raises(AttributeError):
        _ = types.Path
