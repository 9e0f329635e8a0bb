"""UIMA CAS XMI, as INCEpTION exports it. No type system is needed."""

from collections.abc import Iterator

from syntaxre.formats import uima
from syntaxre.formats.files import File
from syntaxre.formats.xml_elements import elements, opens_with
from syntaxre.text.document import Document

SUFFIXES = (".xmi",)
_XMI = "{http://www.omg.org/XMI}"


def matches(file: File) -> bool:
    return opens_with(file, r"<\w+:XMI\s")


def read(file: File) -> Iterator[Document]:
    for root in elements(file, f"{_XMI}XMI"):
        structures = []
        for item in root:
            package, _, name = item.tag.removeprefix("{http:///").rpartition(".ecore}")
            features = {child.tag.lower(): child.text for child in item}
            features |= {key.lower(): text for key, text in item.items() if key != f"{_XMI}id"}
            layer, where = f"{package.replace('/', '.')}.{name}", file.at(item.sourceline)
            structures.append(uima.Structure(item.get(f"{_XMI}id", ""), layer, features, where))
        yield uima.document(structures, file.report, file.at(1), file.stem)
