"""The elements of an XML file, one at a time."""

from __future__ import annotations

import re
from collections.abc import Iterator
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.formats.extras import require
from syntaxre.formats.files import File, check_size

if TYPE_CHECKING:
    from lxml.etree import _Element as Element

_DECLARED = re.compile(r"""<\?xml[^>]*encoding=["']([\w-]+)""")
_DECODED = re.compile(r"(?i)utf.*|(us-)?ascii|iso-8859-1|latin-?1|(windows-|cp)1252")


def opens_with(file: File, pattern: str) -> bool:
    """Whether ``file`` is XML with ``pattern`` near its start."""
    return file.opening.startswith("<") and bool(re.search(pattern, " ".join(file.head)))


def elements(file: File, tag: str) -> Iterator[Element]:
    """Each element named ``tag``, which is dropped when the next is asked for."""
    require("lxml", "xml")
    from lxml import etree

    if (declared := _DECLARED.match(file.opening)) and not _DECODED.fullmatch(declared[1]):
        raise InputError(f"the encoding {declared[1]} is not read; save as UTF-8", file.at(1))
    # Nothing outside the file is loaded, and libxml2 bounds the growth of entities. Its limit
    # on a text lies below ours, which is checked here.
    parser = etree.XMLPullParser(
        tag=tag,
        encoding="utf-8",
        resolve_entities="internal",
        huge_tree=True,
        remove_comments=True,
        remove_pis=True,
    )
    size, above, started, found = 0, 0, False, False
    try:
        for number, text in file.pieces():
            if not started:  # XML allows nothing above its declaration, not even a blank line
                text, above = text.lstrip(), number - 1
                started = bool(text)
            size += len(data := text.encode())
            check_size(size, "document", file.at(number))
            parser.feed(data)
            for _, element in parser.read_events():
                size, found = 0, True
                yield element
                element.clear()
                while element.getprevious() is not None and element.getparent() is not None:
                    del element.getparent()[0]
        if started:
            parser.close()
        if not found:
            raise InputError(f"found no <{tag}>; check the format", file.name)
    except etree.XMLSyntaxError as error:
        raise InputError(
            f"invalid XML: {error.msg:.120}; mend the file, or export it again",
            file.at(above + (error.lineno or 1)),
        ) from None
