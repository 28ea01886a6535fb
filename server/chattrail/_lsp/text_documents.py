"""The client's open documents, with lines that end where the protocol says they do.

pygls also ends a line at a form feed or U+2028, and so applies later changes in the wrong place.
"""

from io import StringIO

from pygls.workspace import TextDocument, Workspace


class _Document(TextDocument):
    @property
    def lines(self) -> list[str]:
        return StringIO(self.source, newline="").readlines()


class OpenDocuments(Workspace):
    def _create_text_document(
        self,
        doc_uri: str,
        source: str | None = None,
        version: int | None = None,
        language_id: str | None = None,
    ) -> TextDocument:
        return _Document(doc_uri, source, version, language_id, position_codec=self.position_codec)
