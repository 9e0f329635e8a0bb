"""Markdown as one document: the text of the page that it makes."""

import re
from collections.abc import Iterator

from syntaxre.formats.files import File
from syntaxre.formats.readers.document import of_text
from syntaxre.formats.readers.html import shown_text
from syntaxre.text.document import Document

SUFFIXES = (".md", ".markdown")
_FRONT_MATTER = re.compile(r"\A\s*---\s+[\w-]+:.*?[\r\n]---\s", re.DOTALL)


def read(file: File) -> Iterator[Document]:
    from markdown_it import MarkdownIt

    renderer = MarkdownIt("commonmark", {"maxNesting": 100}).enable(["table", "strikethrough"])
    return of_text(shown_text(renderer.render(_FRONT_MATTER.sub("", file.text()))), file)
