"""The answer file of SemEval's scorer."""

from collections.abc import Iterable, Iterator

from syntaxre.errors import InputError
from syntaxre.formats.report import Report
from syntaxre.text.document import Document


def texts(documents: Iterable[Document], report: Report) -> Iterator[str]:
    for document in documents:
        labels = [relation.label for relation in document.relations]
        if document.id is None or len(labels) != 1 or labels[0] is None:
            raise InputError(
                "a SemEval answer needs an id and exactly one labelled pair; write jsonl instead",
                document.where,
            )
        yield f"{document.id}\t{labels[0]}\n"
