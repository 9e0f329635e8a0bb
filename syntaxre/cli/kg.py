"""``syntaxre kg``."""

import sys
import warnings
from collections import defaultdict
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated

import typer

from syntaxre.cli import options
from syntaxre.cli.corpora import Cues, Status, documents_in, status_marker
from syntaxre.errors import InputError, InputWarning, SkippedFaults
from syntaxre.escaping import printable
from syntaxre.guard import check_apart, check_outside
from syntaxre.knowledge.graph import KnowledgeGraph
from syntaxre.knowledge.saving import NEO4J_FILES, check_target, is_saved_graph
from syntaxre.text.document import Document
from syntaxre.text.labels import find_negative


def kg(
    out: Annotated[
        list[Path],
        typer.Option(
            help="A .graphml, .ttl or .html file, or a folder for Neo4j. May be repeated."
        ),
    ],
    files: Annotated[
        list[str] | None, typer.Argument(help="Predictions or annotations; by default stdin.")
    ] = None,
    format: options.Format = None,
    aliases: options.Aliases = None,
    min_score: Annotated[
        float, typer.Option(min=0, max=1, help="Leave out the facts that score less.")
    ] = 0.0,
    symmetric: Annotated[
        list[str] | None, typer.Option(help="A label that holds both ways. May be repeated.")
    ] = None,
    negative: Annotated[
        str | None, typer.Option(help="The label for 'no relation'; by default found by name.")
    ] = None,
    max_evidence: Annotated[int, typer.Option(min=0, help="Sentences to keep for a fact.")] = 5,
    status: Status = True,
    cues: Cues = None,
    skip_faults: options.SkipFaults = False,
) -> None:
    """Merge the facts or relations of many documents into a knowledge graph."""
    for path in out:
        written = [path] if check_target(path) else [path / name for name in NEO4J_FILES]
        check_apart(written, files or "-", aliases, cues)
        check_outside(written[0], files)
    for name in filter(is_saved_graph, files or ()):
        remedy = "give the files that it was made from, with the new ones; a document counts once"
        raise InputError(f"is a saved graph, which cannot be extended; {remedy}", name)
    graph = KnowledgeGraph(
        aliases=aliases,
        min_score=min_score,
        symmetric=symmetric or (),
        negative=negative,
        max_evidence=max_evidence,
        status=status_marker(status, cues) or False,
    )
    with SkippedFaults(skip_faults) as faults:
        graph.add(_watched(documents_in(files or ["-"], format, None, faults.on_fault, "test")))
    if not (labels := {label for *_, label in graph.edges | graph.denied}):
        raise InputError(
            "the input has no facts or relations; give the output of syntaxre predict"
            + ", or lower --min-score" * bool(min_score)
        )
    if unknown := {*(symmetric or ())} - labels:
        raise InputError(f"no fact has the symmetric label {min(unknown)!r}; check its spelling")
    for path in out:
        graph.save(path)
    size = f"{len(graph.nodes):,} things and {len(graph.edges):,} facts"
    denied = f", with {len(graph.denied):,} more that are only denied" * bool(graph.denied)
    print(printable(f"{size} are in {', '.join(map(str, out))}{denied}"), file=sys.stderr)
    if not negative and (other := find_negative(labels)):
        print(
            f"{other} counts as a relation; if it means none, name it with --negative",
            file=sys.stderr,
        )


def _watched(documents: Iterable[Document]) -> Iterator[Document]:
    """Names each file that adds nothing, as a graph under another name would."""
    has_links: dict[str, bool] = defaultdict(bool)
    for document in documents:
        has_links[(document.source or "").rpartition(":")[0]] |= bool(
            document.relations or document.facts
        )
        yield document
    if any(has_links.values()) and (idle := [file for file in has_links if not has_links[file]]):
        message = f"files without facts or relations: {len(idle):,}. The first: {idle[0]}"
        warnings.warn(message, InputWarning, stacklevel=2)
