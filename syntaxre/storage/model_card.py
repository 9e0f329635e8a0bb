"""The README of a model folder."""

import re
from pathlib import Path

from syntaxre.drawing.charts import as_svg, training_curve
from syntaxre.storage.figures import in_one_line
from syntaxre.storage.model_folder import CARD, CURVE
from syntaxre.text.annotations import Json

_EPOCHS_TO_PLOT = 3


def write_card(folder: Path, config: dict[str, Json]) -> None:
    (folder / CARD).write_text(_card(config), encoding="utf-8")
    if len(rows := _curve(config)) >= _EPOCHS_TO_PLOT:
        (folder / CURVE).write_text(as_svg("curve", lambda: training_curve(rows)), encoding="utf-8")


def _card(config: dict[str, Json]) -> str:
    """What the model is, what it learned from, and what it scored."""
    encoder, provenance = config["encoder"], config["provenance"]
    parser = config["preparation"]["parser"]
    taught = provenance.get("run", {}).get("trainer", {}).get("treebank")
    parent = provenance.get("run", {}).get("encoder", {}).get("parent")
    role = "Parser" if parser and parser.get("used") else "Parser, for raw text only"
    lesson = "Taught masked words" if taught and taught.get("masked") else "Taught to parse"
    facts = {
        "Encoder": encoder["class"],
        "Runs on": "export" in config and "ONNX Runtime" + ", in int8" * config["export"]["int8"],
        "Graph layer": encoder["gnn"] and encoder["gnn"]["class"],
        "Trained on from": parent and f"{parent['model']} (checksum {parent['checksum']})",
        "Backbone": _public(encoder["backbone"]["name"]),
        role: parser and f"{_public(parser['name'] or 'custom')} {parser.get('version') or ''}",
        lesson: taught and f"{taught['sentences']:,} sentences",
        **{f"Data, {split}": name for split, name in provenance.get("data", {}).items()},
        **{
            f"Score, {split}": f"{report.get('metric', '')}, {in_one_line(report)}"
            for split, report in config["scores"].items()
        },
        **_calibration(config["calibration"]),
        "Warning": provenance.get("failure"),
        "Labels": ", ".join(config["arguments"].get("labels", ())),
    }
    own = ", task=TheClassThatSavedIt" if config["subclass"] else ""
    return "\n".join(
        [
            "---\nlibrary_name: syntaxre\n---\n",
            f"# A syntaxre {config['task']} model\n",
            *(f"- {name}: {_literal(value.strip())}" for name, value in facts.items() if value),
            f'\n```python\nimport syntaxre\n\nmodel = syntaxre.load("this/folder"{own})\n```\n',
            *_training(_curve(config)),
        ]
    )


def _calibration(curves: dict[str, Json] | None) -> dict[str, str]:
    errors = [
        f"{kind} {own['error']:.1f} (uncalibrated {own['error_before']:.1f}) on {own['answers']:,}"
        for kind, own in (curves or {}).items()
    ]
    if not errors:
        return {"Calibration": "none, so a score is the model's own confidence"}
    return {"Calibration error in points, on validation answers": "; ".join(errors)}


def _curve(config: dict[str, Json]) -> list[dict[str, float]]:
    return [row for row in config["provenance"].get("curve", ()) if "epoch" in row and len(row) > 1]


def _training(rows: list[dict[str, float]]) -> list[str]:
    if not rows:
        return []
    names = [*dict.fromkeys(name for row in rows for name in row)]
    table = [
        [_literal(name).replace("|", "\\|") for name in names],
        ["---:"] * len(names),
        *([f"{row[name]:.4g}" if name in row else "" for name in names] for row in rows),
    ]
    plot = [f"![Loss and score by epoch]({CURVE})\n"] * (len(rows) >= _EPOCHS_TO_PLOT)
    return ["## Training\n", *plot, *(f"| {' | '.join(cells)} |" for cells in table), ""]


def _public(name: str) -> str:
    """A name without the folders of the machine that trained the model."""
    return Path(name).name if Path(name).is_absolute() else name


def _literal(text: str) -> str:
    """A code span, in which Markdown and HTML mean nothing."""
    fence = "`" * (max(map(len, re.findall("`+", text)), default=0) + 1)
    return f"{fence} {' '.join(text.split())} {fence}"
