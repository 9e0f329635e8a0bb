"""The README of a model folder."""

import re
from pathlib import Path

from syntaxre.text.annotations import Json


def model_card(config: dict[str, Json]) -> str:
    """What the model is, what it learned from, and what it scored."""
    encoder, provenance = config["encoder"], config["provenance"]
    parser = provenance["parser"]
    taught = provenance.get("run", {}).get("treebank")
    role = "Parser" if parser and parser.get("used") else "Parser, for raw text only"
    facts = {
        "Encoder": encoder["class"],
        "Runs on": "export" in config and "ONNX Runtime" + ", in int8" * config["export"]["int8"],
        "Graph layer": encoder["gnn"] and encoder["gnn"]["class"],
        "Backbone": _public(encoder["backbone"]["name"]),
        role: parser and f"{_public(parser['name'] or 'custom')} {parser['version'] or ''}",
        "Taught to parse": taught and f"{taught['sentences']:,} sentences",
        **{f"Data, {split}": name for split, name in provenance["data"].items()},
        **{
            f"Score, {split}": ", ".join(
                [
                    report.get("metric", ""),
                    *(f"{k} {v:.2f}" for k, v in report.items() if type(v) is float),
                ]
            )
            for split, report in config["scores"].items()
        },
        "Labels": ", ".join(config["arguments"].get("labels", ())),
    }
    own = ", task=TheClassThatSavedIt" if config["subclass"] else ""
    return "\n".join(
        [
            "---\nlibrary_name: syntaxre\n---\n",
            f"# A syntaxre {config['task']} model\n",
            *(f"- {name}: {_literal(value.strip())}" for name, value in facts.items() if value),
            f'\n```python\nimport syntaxre\n\nmodel = syntaxre.load("this/folder"{own})\n```\n',
        ]
    )


def _public(name: str) -> str:
    """A name without the folders of the machine that trained the model."""
    return Path(name).name if Path(name).is_absolute() else name


def _literal(text: str) -> str:
    """A code span, in which Markdown and HTML mean nothing."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.split())} {fence}"
