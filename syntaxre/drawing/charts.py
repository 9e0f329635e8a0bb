"""Matplotlib figures as SVG, in one style."""

import io
import warnings
from collections.abc import Callable, Mapping, Sequence
from typing import Any

from matplotlib import style
from matplotlib.figure import Figure
from matplotlib.ticker import MaxNLocator

# Okabe and Ito's, which colour-blind readers can tell apart.
COLOURS = ("#444444", "#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00", "#56b4e9")
_STYLE: Any = {
    "svg.fonttype": "none",  # text stays text, in any script
    "text.parse_math": False,
    "font.size": 9,
    "axes.spines.top": False,
    "axes.spines.right": False,
    "legend.frameon": False,
    "figure.constrained_layout.use": True,
}


def as_svg(name: str, make: Callable[[], Figure]) -> str:
    text = io.StringIO()
    # The salt makes ids the same from run to run, and distinct among the plots of a page.
    with style.context(["default", _STYLE | {"svg.hashsalt": name}]), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph|Matplotlib currently")  # the viewer has the fonts
        make().savefig(
            text, format="svg", metadata=dict.fromkeys(["Date", "Creator", "Type", "Format"])
        )
    return "<svg" + text.getvalue().partition("<svg")[2]


def training_curve(rows: Sequence[Mapping[str, float]]) -> Figure:
    """The losses by epoch, and beside them any validation score."""
    names = dict.fromkeys(name for row in rows for name in row if name != "epoch")
    losses = [name for name in names if name in ("train_loss", "val_loss")]
    panels = [own for own in (losses, [name for name in names if name not in losses]) if own]
    figure = Figure((3.4 * len(panels), 2.4))
    for axes, own in zip(figure.subplots(1, len(panels), squeeze=False)[0], panels, strict=True):
        for name in own:
            points = zip(*((row["epoch"], row[name]) for row in rows if name in row), strict=True)
            axes.plot(*points, marker="o", color=COLOURS[name != "train_loss"], label=name)
        axes.xaxis.set_major_locator(MaxNLocator(integer=True))
        axes.set_xlabel("Epoch")
        axes.legend()
    return figure
