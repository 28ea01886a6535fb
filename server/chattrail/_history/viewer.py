"""The pages that the editor's panels and the web viewer show."""

from collections import Counter
from collections.abc import Mapping
from typing import Any

from chattrail._core.paths import Paths
from chattrail._history.app import AppHistory
from chattrail._query.results import Filter
from chattrail._render.host import Host


class ViewerHistory(AppHistory):
    """As in `History`, the renderers are imported when first called."""

    def warm_up(self) -> None:
        """Load them now, for a front end that will show pages and has a moment to spare."""
        from chattrail._render.page import warm_up

        warm_up()

    def transcript_page(
        self,
        id: str,
        workspaces: Paths = (),
        message: int | None = None,
        query: str = "",
        host: str = Host.EDITOR,
    ) -> str:
        """A whole HTML document that opens at `message`, with the words of `query` marked."""
        from chattrail._render.page import page

        with self._open(workspaces) as catalog:
            return page(catalog, catalog.number(id), message, query, Host(host))

    def transcript_part(
        self, id: str, workspaces: Paths, params: Mapping[str, Any], host: str = Host.EDITOR
    ) -> dict[str, Any]:
        """Answer a request of that page's. A front end passes both along unread."""
        from chattrail._render.page import part

        with self._open(workspaces) as catalog:
            return part(catalog, catalog.number(id), params, Host(host))

    def stats_page(self, where: Filter, host: str = Host.EDITOR) -> str:
        from chattrail._query.stats import stats
        from chattrail._render.charts import stats_page

        with self._open(where.workspaces, deleted=where.deleted) as catalog:
            project = () if where.everywhere else catalog.folders
            return stats_page(stats(catalog, self._select(catalog, where)), project, Host(host))

    def projects(self) -> dict[str, int]:
        """How many chats each folder has, the most recently active first."""
        with self._open() as catalog:
            roots = (root for number in catalog.select(Filter()) for root in catalog.roots(number))
            return {str(root): count for root, count in Counter(roots).items()}
