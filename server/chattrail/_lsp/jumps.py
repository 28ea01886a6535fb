"""From a chat to its code: where a file link leads today, and both sides of an edit."""

from chattrail._core import paths
from chattrail._core.text import one_line
from chattrail._lsp import protocol as p
from chattrail._lsp import uris
from chattrail._lsp.context import Context
from chattrail.types import EditRef, Target


def jump(context: Context, args: p.JumpArgs) -> p.Jump:
    def locate(text: str | None) -> Target:
        return context.history._locate(
            args.id, context.folders, args.path, message=args.message, line=args.line, text=text
        )

    target = locate(args.text)
    if args.text is None and target.uri and (unsaved := context.text(target.uri)) is not None:
        target = locate(unsaved)
    if target.exists:
        return p.Jump(target.uri, target.line)
    if target.exists is None and not args.gone:
        return p.Jump(target.uri, target.line, needsText=True)
    name = _name(target.path)
    if target.last_seen is None:
        return p.Jump(
            None, notice=f"{one_line(target.path)} is missing, and the chat never saw it."
        )
    uri = uris.last_seen(uris.LastSeen(args.id, args.path, args.message), name)
    return p.Jump(uri, target.line, f"{name} is gone. This is how the chat last saw it.")


def versions(context: Context, args: p.EditArgs) -> p.Versions:
    found = context.history._edit_versions(
        EditRef(args.id, args.message, args.edit), context.folders
    )
    name = _name(found.path)
    before = uris.version(uris.Version(args.id, args.message, args.edit, "before"), name)
    after = uris.version(uris.Version(args.id, args.message, args.edit, "after"), name)
    return p.Versions(name, found.path, before, after, found.whole)


def _name(path: str) -> str:
    place = paths.parse(path)
    return one_line(place.name if place else path.replace("\\", "/").rpartition("/")[2])
