"""The `contains` filter: plain text, anywhere, even in the middle of a word."""

from collections.abc import Sequence

from chattrail._archive import search_lookup
from chattrail._archive.search_index import field_of
from chattrail._core.cancel import check_cancelled
from chattrail._query.catalog import Catalog
from chattrail._search.lookup import INDEXED
from chattrail._search.reading import family
from chattrail._search.terms import Text


def containing(catalog: Catalog, among: Sequence[int], text: str) -> list[int]:
    """Those that hold it, whatever its case and accents, in what a search covers by default."""
    wanted = Text(text).folded
    return [top for top in among if any(_holds(catalog, n, wanted) for n in family(catalog, top))]


def _holds(catalog: Catalog, number: int, wanted: str) -> bool:
    check_cancelled()
    return any(
        wanted in Text(search_lookup.passage(catalog.db, id_).text).folded
        for id_ in search_lookup.passage_ids(catalog.db, number)
        if field_of(id_) in INDEXED
    )
