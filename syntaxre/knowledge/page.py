"""A knowledge graph as one HTML page, which needs no network."""

import base64
import hashlib
from importlib.resources import files
from itertools import pairwise

from jinja2 import Template
from markupsafe import Markup

from syntaxre.escaping import printable
from syntaxre.knowledge.parts import Edges, Evidence, Nodes
from syntaxre.text.annotations import Json

_PLAIN = ("count", "hedged", "negated", "status", "symmetric")


def page(nodes: Nodes, edges: Edges) -> str:
    """The graph is JSON in the page. Its script sets only text, and no other script may run."""
    template, script = (
        (files("syntaxre.knowledge") / name).read_text("utf-8") for name in ("page.html", "page.js")
    )
    numbers = {id: number for number, id in enumerate(nodes)}
    documents = {d for edge in edges.values() for some in edge.documents.values() for d in some}
    graph = {
        "documents": len(documents),
        "nodes": [
            {
                "id": printable(id),
                "type": printable(node.type or ""),
                "names": [printable(name) for name, _ in node.names.most_common()]
                or [printable(id)],
            }
            for id, node in nodes.items()
        ],
        "edges": [
            {
                "head": numbers[head],
                "tail": numbers[tail],
                "label": printable(label),
                **{name: getattr(edge, name) for name in _PLAIN},
                "confidence": round(edge.confidence, 3),
                "evidence": [*map(_evidence, edge.evidence)],
                "against": [*map(_evidence, edge.against)],
            }
            for (head, tail, label), edge in edges.items()
        ],
    }
    digest = base64.b64encode(hashlib.sha256(script.encode()).digest()).decode()
    return Template(template, autoescape=True).render(
        graph=graph, script=Markup(script), digest=digest
    )


def _evidence(own: Evidence) -> dict[str, Json]:
    """The sentence in parts, each with the side that it mentions, if any."""
    sides = {side: range(*ends) for side, ends in (("head", own.head), ("tail", own.tail)) if ends}
    ends = (end for span in sides.values() for end in (span.start, span.stop))
    parts = [
        (
            printable(" ".join(f"|{own.text[start - own.start : end - own.start]}|".split())[1:-1]),
            next((side for side, span in sides.items() if start in span), ""),
        )
        for start, end in pairwise(sorted({own.start, own.start + len(own.text), *ends}))
    ]
    said = {"status": own.status, "cue": printable(own.cue or ""), "parts": parts}
    return {"document": printable(own.document), "sentence": own.sentence, **said}
