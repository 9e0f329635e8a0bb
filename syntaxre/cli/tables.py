"""Results as tables in which users' text stays text."""

import json
from collections.abc import Iterable, Sequence

from rich import box
from rich.console import Console
from rich.table import Table
from rich.text import Text

from syntaxre.escaping import printable
from syntaxre.storage.figures import in_one_line
from syntaxre.text.annotations import Json


def print_json(value: Json) -> None:
    """One line of JSON, with null for a figure that is no number."""
    print(json.dumps(json.loads(json.dumps(value), parse_constant=lambda _: None)))


def print_table(header: Sequence[str], rows: Iterable[Sequence[object]]) -> None:
    """A table on stdout, with numbers to the right."""
    rows = list(rows)
    table = Table(box=box.SIMPLE_HEAD, pad_edge=False)
    for i, name in enumerate(header):
        numeric = all(isinstance(row[i], int | float) for row in rows)
        table.add_column(_cell(name), justify="right" if numeric else "left", overflow="fold")
    for row in rows:
        table.add_row(*map(_cell, row))
    Console().print(table)


def print_report(report: dict[str, Json], title: str = "", *, labels: bool = True) -> None:
    """A metric's report: each label's figures, then one line with the score."""
    for key, name in {"entity_labels": "entity", "labels": "label"}.items():
        if labels and (rows := report.get(key)):
            header = [name, *next(iter(rows.values()))]
            print_table(header, ([label, *row.values()] for label, row in rows.items()))
    epoch = f" (epoch {report['epoch']})" if "epoch" in report else ""
    skipped = f"; bad records left out: {report['skipped']:,}" if "skipped" in report else ""
    line = f"{title} {report.get('metric', 'score')}: {in_one_line(report)}{epoch}{skipped}"
    print(printable(line.strip()))


def _cell(value: object) -> Text:
    if isinstance(value, int | float):
        return Text(f"{value:.2f}" if isinstance(value, float) else f"{value:,}")
    return Text(printable(str(value)))
