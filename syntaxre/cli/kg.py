"""``syntaxre kg``."""

import sys
from pathlib import Path
from typing import Annotated

import typer

from syntaxre.cli import options
from syntaxre.cli.corpora import documents_in
from syntaxre.errors import InputError, SkippedFaults
from syntaxre.escaping import printable
from syntaxre.guard import check_apart, check_outside
from syntaxre.knowledge.graph import KnowledgeGraph
from syntaxre.knowledge.saving import NEO4J_FILES, check_target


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
    skip_faults: options.SkipFaults = False,
) -> None:
    """Merge the facts or relations of many documents into a knowledge graph."""
    for path in out:
        written = [path] if check_target(path) else [path / name for name in NEO4J_FILES]
        check_apart(written, files or "-", aliases)
        check_outside(written[0], files)
    settings = {"min_score": min_score, "negative": negative, "max_evidence": max_evidence}
    graph = KnowledgeGraph(aliases=aliases, symmetric=symmetric or (), **settings)  # type: ignore[arg-type]
    with SkippedFaults(skip_faults) as faults:
        graph.add(documents_in(files or ["-"], format, None, faults.on_fault, "test"))
    if not graph.edges:
        raise InputError(
            "the input has no facts or relations; give the output of syntaxre predict"
            + ", or lower --min-score" * bool(min_score)
        )
    if unknown := {*(symmetric or ())} - {label for *_, label in graph.edges}:
        raise InputError(f"no fact has the symmetric label {min(unknown)!r}; check its spelling")
    for path in out:
        graph.save(path)
    size = f"{len(graph.nodes):,} things and {len(graph.edges):,} facts"
    print(printable(f"{size} are in {', '.join(map(str, out))}"), file=sys.stderr)
