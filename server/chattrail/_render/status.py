"""The pages that say what went wrong: the editor's status, and the web viewer's errors."""

from chattrail._query.results import Condition, Info
from chattrail._render.html import Host, templates

_MAX_PROBLEMS = 50


def status_page(info: Info) -> str:
    """Render what was found, where, and what was unreadable. Buttons run the editor's commands."""
    # That message goes on to list the places, which the page has a section for.
    has_no_data = info.diagnosis.condition is Condition.NO_DATA
    return templates.get_template("status.html").render(
        info=info,
        headline="No Cursor data was found." if has_no_data else info.diagnosis.message,
        problems=info.problems[:_MAX_PROBLEMS],
        host=Host.EDITOR,
    )


def error_page(reason: str) -> str:
    return templates.get_template("error.html").render(reason=reason, host=Host.WEB)
