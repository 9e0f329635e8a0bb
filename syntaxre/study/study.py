"""A study folder, opened for reading."""

import os
from functools import cached_property
from pathlib import Path

from syntaxre.drawing.pictures import Picture
from syntaxre.errors import InputError
from syntaxre.escaping import printable
from syntaxre.files import replace_file
from syntaxre.study.analysis import verdicts
from syntaxre.study.analysis.evidence import Evidence
from syntaxre.study.analysis.results import earlier_results, results_of
from syntaxre.study.plan.folder import RESULTS, StudyFolder
from syntaxre.study.report import tables
from syntaxre.study.report.plots import plots
from syntaxre.study.report.study_page import report_page
from syntaxre.text.annotations import Json


class Study:
    """The runs that `compare` had finished in ``folder`` when it was opened, and what they show.

    Args:
        folder: The study's folder.
        anew: Judge the runs by today's test, even if an earlier release has stored its figures.

    Examples:
        >>> backbone = "sentence-transformers/all-MiniLM-L6-v2"
        >>> _ = compare("ner", "corpus/train", "study", backbone=backbone, seeds=1, epochs=1)
        >>> Study("study").verdict.splitlines()[0]
        'Cannot tell: that takes 3 seeds of each arm, and two test documents.'
    """

    def __init__(self, folder: str | os.PathLike[str], *, anew: bool = False) -> None:
        self.folder = Path(folder)
        self._evidence = Evidence(StudyFolder(folder))
        self._earlier = None if anew else earlier_results(self._evidence)

    @cached_property
    def results(self) -> dict[str, Json]:
        """Every figure of the report, as in ``results.json``."""
        return self._earlier or results_of(self._evidence)

    @property
    def verdict(self) -> str:
        """The answer in plain words, then a line for each caveat and comparison, and advice."""
        lines = [self.results["verdict"], *self.results["notes"]]
        lines += map(verdicts.sentence, verdicts.every_comparison(self.results))
        lines += map(verdicts.worth, self.results.get("worth", ()))
        lines += filter(None, [self.results["advice"]])
        return "\n".join(map(printable, lines))

    @property
    def table(self) -> list[list[str]]:
        """The main table: a header, and a row for each arm."""
        return tables.main_table(self.results)

    @cached_property
    def plots(self) -> dict[str, str]:
        """The report's plots as SVG, by name."""
        return plots(self.results)

    def plot(self, name: str) -> Picture:
        """One of the `plots`, to show, or to save as PDF, PNG or SVG."""
        if name not in self.plots:
            raise InputError(f"the study has no plot {name!r}; choose among {[*self.plots]}")
        return Picture(self.plots[name])

    def write_report(self) -> Path:
        """Write ``report.html``, ``results.json``, ``table.md``, ``table.tex`` and ``plots/``."""
        files = {
            "report.html": report_page(self._evidence, self.results, self.plots),
            "table.md": tables.markdown(self.table),
            "table.tex": tables.latex(self.table),
            **{f"plots/{name}.svg": svg for name, svg in self.plots.items()},
        }
        for name, text in files.items():
            replace_file(self.folder / name, text)
        self._evidence.folder.write_json(self.folder / RESULTS, self.results, indent=1)
        return self.folder / "report.html"

    def __str__(self) -> str:
        return self.verdict

    def _repr_markdown_(self) -> str:
        lines = (f"{tables.as_markdown(line)}\n\n" for line in self.verdict.splitlines())
        return "".join(lines) + tables.markdown(self.table)
