"""The handler behind the extension's command that undoes a chat."""

from chattrail._core import paths
from chattrail._core.text import is_well_formed, one_line
from chattrail._lsp import protocol as p
from chattrail._lsp.context import Context


def restore_rows(context: Context, args: p.RestoreArgs) -> list[p.RestoreRow]:
    """List a chat's files with the text that each would get. The client makes the edit."""
    texts = {paths.resolve(file.uri): file.text for file in args.today}
    rows = []
    for file in context.history._restored(args.id, context.folders, args.mode, texts):
        name = one_line(file.path)
        if not file.complete:
            rows.append(p.RestoreRow(name, file.uri, False, None, file.reason))
        elif not is_well_formed(file.text or ""):
            rows.append(p.RestoreRow(name, file.uri, False, None, "It is not in UTF-8."))
        else:
            rows.append(p.RestoreRow(name, file.uri, True, file.text, file.reason))
    return rows
