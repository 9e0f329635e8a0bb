"""A study's main table, and the same as Markdown and LaTeX."""

import re
from collections.abc import Mapping, Sequence

from syntaxre.escaping import printable
from syntaxre.study.analysis.verdicts import every_comparison
from syntaxre.text.annotations import Json

Table = Sequence[Sequence[str]]

_LATEX = {
    **{character: f"\\{character}" for character in "&%$#_{}"},
    **{character: f"{{{character}}}" for character in "[*"},  # or they would join the \\ before
    "\\": r"\textbackslash{}",
    "~": r"\textasciitilde{}",
    "^": r"\textasciicircum{}",
    "<": r"\textless{}",
    ">": r"\textgreater{}",
    "|": r"\textbar{}",
    "±": r"$\pm$",
}


def main_table(results: Mapping[str, Json]) -> list[list[str]]:
    """A header and a row for each arm, and then a row for each arm on each named test set."""
    is_taught = any("treebank" in arm["settings"] for arm in results["arms"])
    columns = {"baseline": "plain", "control": "its control" if is_taught else "random trees"}
    leads = {}
    for c in every_comparison(results):
        column = c["kind"]
        if column == "rival":  # one column for all its sizes
            name = re.sub(r", [\d,]+ examples$", "", c["against"])
            columns[column := f"rival {name}"] = name
        leads[c["arm"], c["test_set"], column] = _lead(c)

    def scores(arm: Mapping[str, Json], test_set: str | None = None) -> list[str]:
        against = (leads.get((arm["name"], test_set, column), "") for column in columns)
        return [with_deviation(arm), *against]

    against = (f"Against {name}" for name in columns.values())
    rows = [["Arm", "Seeds", "Val F1", "Test F1", *against, "Parameters", "Epoch (s)", "Words/s"]]
    for arm in results["arms"]:
        size, seconds = arm["parameters"], arm["epoch_seconds"]
        validation = {"mean": arm["val"], "deviation": arm["val_deviation"]}
        rows.append(
            [
                arm["name"],
                str(len(arm["f1"])),
                "" if arm["val"] is None else with_deviation(validation),
                *scores(arm),
                f"{size / 1e6:.1f}M" if size >= 1e6 else f"{size:,}",
                f"{seconds:,.0f}" if seconds >= 10 else f"{seconds:.1f}",
                f"{arm['words_per_second']:,.0f}",
            ]
        )
    for name, test_set in results["test_sets"].items():
        for arm in test_set["arms"]:
            rows.append([f"{arm['name']} on {name}", "", "", *scores(arm, name), "", "", ""])
    return rows


def with_deviation(scores: Mapping[str, Json]) -> str:
    spread = "" if scores["deviation"] is None else f" ± {scores['deviation']:.2f}"
    return f"{scores['mean']:.2f}{spread}"


def markdown(table: Table) -> str:
    def line(cells: Sequence[str]) -> str:
        return f"| {' | '.join(map(as_markdown, cells))} |\n"

    header, *rows = table
    return line(header) + "|---" * len(header) + "|\n" + "".join(map(line, rows))


def latex(table: Table) -> str:
    """A ``tabular``, which needs the package booktabs."""

    def line(cells: Sequence[str]) -> str:
        name, *figures = ("".join(_LATEX.get(c, c) for c in printable(cell)) for cell in cells)
        signed = (re.sub(r"-(?=\d)", "$-$", figure) for figure in figures)
        return " & ".join([name, *signed]) + " \\\\\n"

    header, *rows = table
    columns = "l" + "".join("l" if name.startswith("Against") else "r" for name in header[1:])
    return (
        f"\\begin{{tabular}}{{{columns}}}\n\\toprule\n{line(header)}\\midrule\n"
        f"{''.join(map(line, rows))}\\bottomrule\n\\end{{tabular}}\n"
    )


def as_markdown(text: str) -> str:
    """Text that stays text. All dialects read entities, while their backslashes differ."""
    return re.sub(r"[\\`*_<>|&~$#\[\]]", lambda match: f"&#{ord(match[0])};", printable(text))


def _lead(c: Mapping[str, Json]) -> str:
    bounds = "" if c["low"] is None else f" ({c['low']:+.2f}, {c['high']:+.2f})"
    return f"{c['mean']:+.2f}{bounds}: {c['verdict']}"
