"""A web page as one document: the text that a browser shows, with a blank line between blocks."""

import re
from collections.abc import Iterator

from syntaxre.errors import InputError
from syntaxre.formats.extras import require
from syntaxre.formats.files import File
from syntaxre.formats.readers.document import of_text
from syntaxre.formats.xml_elements import opens_with
from syntaxre.text.document import Document

SUFFIXES = (".html", ".htm", ".xhtml")
_NEWER_BLOCKS = {"article", "aside", "details", "figcaption", "figure", "footer", "header", "main"}
_NEWER_BLOCKS |= {"nav", "section", "summary"}
_UNSHOWN = "//title | //script | //style | //template | //noscript | //svg | //*[@hidden]"
_FOOTNOTE_MARKS = "//sup[a] | //a[sup][not(text())]"


def matches(file: File) -> bool:
    opening = r"(?i)^\s*<(p|div|h[1-6]|body|article|section)[\s>]|<(!doctype )?html[\s>]"
    return opens_with(file, opening) and not re.match("(?i)<e[12]>", file.opening)


def read(file: File) -> Iterator[Document]:
    return of_text(shown_text(file.text()), file)


def shown_text(page: str) -> str:
    require("lxml", "documents")
    from lxml import etree, html

    parser = html.HTMLParser(encoding="utf-8", huge_tree=True, remove_comments=True)
    # A browser also shows what follows the end of the page, where the parser would stop.
    root = etree.fromstring(re.sub(r"(?i)</html\s*>", "", page).encode(), parser)
    if faults := parser.error_log.filter_from_fatals():
        raise InputError(f"the HTML cannot be read: {faults[0].message:.80}; save it as text")
    if root is None:
        return ""
    for element in root.xpath(f"{_UNSHOWN} | {_FOOTNOTE_MARKS}"):
        element.clear(keep_tail=True)
    breaks = dict.fromkeys(html.defs.block_tags - {"del", "ins"} | _NEWER_BLOCKS, "\n\n")
    parts, preformatted = [], 0
    for event, element in etree.iterwalk(root, ("start", "end")):
        opens = event == "start"
        preformatted += (element.tag == "pre") * (1 if opens else -1)
        text = (element.text if opens else element.tail) or ""
        parts.append("\n" if element.tag == "br" and opens else breaks.get(element.tag, ""))
        parts.append(text if preformatted else re.sub(r"[ \t\r\n]+", " ", text))
    lines = (line.strip() for line in "".join(parts).split("\n"))
    return re.sub(r"\n{3,}", "\n\n", "\n".join(lines)).strip()
