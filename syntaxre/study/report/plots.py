"""A study's results as SVG plots."""

import textwrap
from collections.abc import Callable, Iterable, Mapping, Sequence
from functools import partial
from itertools import cycle

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D

from syntaxre.drawing.charts import COLOURS, as_svg
from syntaxre.escaping import printable
from syntaxre.study.analysis.verdicts import every_comparison, scope
from syntaxre.text.annotations import Json

Results = Mapping[str, Json]
Styles = dict[str, dict[str, Json]]

_VERDICTS = {"helps": "#009e73", "hurts": "#d55e00"}


def plots(results: Results) -> dict[str, str]:
    """Each plot that the results allow, by name."""
    arms = results["arms"]
    if not arms:
        return {}
    styles = _styles(arm["name"] for arm in arms)
    makers: dict[str, Callable[[], Figure]] = {}
    if results["comparisons"]:
        makers["effects"] = partial(_effects, every_comparison(results))
    makers["scores"] = partial(_scores, arms, styles)
    if "curves" in results:
        makers["curves"] = partial(_curves, results["curves"])
    for name, breakdown in results["extent"].items():
        makers[name] = partial(_extent, breakdown, styles)
    if any(arm["tested_on"] or arm["uas"] not in (None, 100) for arm in arms):
        makers["accuracy"] = partial(_accuracy, arms, results["shared"]["trees"], styles)
    if results["attachment"]:
        makers["attachment"] = partial(_attachment, results["attachment"], styles)
    return {name: as_svg(name, make) for name, make in makers.items()}


def _styles(names: Iterable[str]) -> Styles:
    looks = zip(names, cycle(COLOURS), cycle("osD^vP"), strict=False)
    return {name: {"color": colour, "marker": mark} for name, colour, mark in looks}


def _effects(comparisons: Sequence[Results]) -> Figure:
    figure, axes = _rows([f"{c['arm']}  vs  {c['against']}{scope(c)}" for c in comparisons])
    for row, c in enumerate(comparisons):
        colour = _VERDICTS.get(c["verdict"], COLOURS[0])
        axes.errorbar(c["mean"], row, xerr=_half(c), fmt="o", color=colour, capsize=3)
    axes.axvline(0, color="#999999", linewidth=0.8)
    axes.set_xlabel("Difference in test F1, with its 95% interval")
    return figure


def _scores(arms: Sequence[Results], styles: Styles) -> Figure:
    figure, axes = _rows([arm["name"] for arm in arms])
    for row, arm in enumerate(arms):
        scores, style = [*arm["f1"].values()], styles[arm["name"]]
        axes.plot(scores, [row] * len(scores), linestyle="", alpha=0.6, **style)
        axes.plot(arm["mean"], row, marker="|", markersize=16, color=style["color"])
    axes.set_xlabel("Test F1 of each seed, and the mean")
    return figure


def _curves(curves: Results) -> Figure:
    figure, styles = Figure((8, 4)), _styles(curves)
    axes = figure.add_subplot(xscale="log", xlabel="Training examples", ylabel="Test F1")
    for name, points in curves.items():
        sizes, f1, spread = ([p[key] or 0 for p in points] for key in ("size", "mean", "deviation"))
        axes.errorbar(sizes, f1, spread, linewidth=1, capsize=2, **styles[name])
    ticks = sorted({point["size"] for points in curves.values() for point in points})
    axes.set_xticks(ticks, [f"{size:,}" for size in ticks])
    axes.minorticks_off()
    _legend(figure, styles)
    return figure


def _extent(breakdown: Results, styles: Styles) -> Figure:
    figure, bins = Figure((8, 3.6)), breakdown["bins"]
    has_leads = any(part["lead"] for part in bins)
    panels = {"f1": "Micro-F1", **({"lead": "Lead over the plain model"} if has_leads else {})}
    for number, (key, label) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(1, len(panels), number)
        _binned(axes, {name: [part[key].get(name) for part in bins] for name in styles}, styles)
        axes.set_xticks(range(len(bins)), [f"{b['name']}\nn={b['gold']:,}" for b in bins])
        low, high = axes.get_ylim()  # a wide interval can pass what F1 can be
        limits = max(low, -102 if key == "lead" else -2), min(high, 102)
        axes.set(xlabel=breakdown["title"], ylabel=label, ylim=limits)
    if has_leads:
        axes.axhline(0, color="#999999", linewidth=0.8)
    _legend(figure, styles)
    return figure


def _accuracy(arms: Sequence[Results], trees: str, styles: Styles) -> Figure:
    figure = Figure((8, 4))
    axes = figure.add_subplot()
    for arm in arms:
        style = styles[arm["name"]]
        if arm["uas"] is None:
            axes.axhline(arm["mean"], color=style["color"], linestyle="--", linewidth=1)
            continue
        points = sorted([arm, *arm["tested_on"].values()], key=lambda point: point["uas"])
        uas, f1, deviations = (
            [p[key] or 0 for p in points] for key in ("uas", "mean", "deviation")
        )
        axes.errorbar(uas, f1, deviations, linewidth=1, capsize=2, markerfacecolor="white", **style)
        axes.plot(arm["uas"], arm["mean"], zorder=3, **style)
    axes.set(
        xlabel=_label(f"UAS of the test trees against those of: {trees}", 80), ylabel="Test F1"
    )
    _legend(figure, styles)
    return figure


def _attachment(arms: Results, styles: Styles) -> Figure:
    figure = Figure((8, 3.6))
    axes = figure.add_subplot()
    leads = {name: {part["name"]: part["lead"] for part in a["bins"]} for name, a in arms.items()}
    bins = sorted({b for own in leads.values() for b in own}, key=lambda b: int(b.split("-")[0]))
    _binned(axes, {name: [*map(own.get, bins)] for name, own in leads.items()}, styles)
    axes.set_xticks(range(len(bins)), bins)
    axes.axhline(0, color="#999999", linewidth=0.8)
    axes.set(xlabel="UAS of the sentence's tree", ylabel="Lead over the plain model")
    _legend(figure, {name: styles[name] for name in arms})
    return figure


def _rows(names: Sequence[str]) -> tuple[Figure, Axes]:
    labels = [_label(name, 48) for name in names]
    lines = max(label.count("\n") for label in labels) + 1
    figure = Figure((8, 0.7 + len(names) * (0.16 + 0.15 * lines)))
    axes = figure.add_subplot()
    axes.set_yticks(range(len(names)), labels)
    axes.set_ylim(len(names) - 0.4, -0.6)
    axes.grid(axis="y", color="#eeeeee")
    return figure, axes


def _binned(axes: Axes, series: Mapping[str, Sequence[Results | None]], styles: Styles) -> None:
    """Each arm's means and intervals, side by side in each bin."""
    for number, (name, points) in enumerate(series.items()):
        shift = 0.7 * ((number + 0.5) / len(series) - 0.5)
        for place, point in enumerate(points):
            if point is not None:
                style = {"markersize": 4, "linewidth": 1, **styles[name]}
                axes.errorbar(place + shift, point["mean"], _half(point), **style)


def _legend(figure: Figure, styles: Styles) -> None:
    marks = [Line2D([], [], linestyle="", **style) for style in styles.values()]
    labels = [f" {_label(name, 32)}" for name in styles]  # one that starts with _ would be hidden
    figure.legend(marks, labels, loc="outside upper center", ncols=3)
    lines = -(-len(styles) // 3) * (max(label.count("\n") for label in labels) + 1)
    figure.set_figheight(figure.get_figheight() + 0.17 * (lines - 2))


def _half(interval: Results) -> float | None:
    return None if interval["low"] is None else interval["mean"] - interval["low"]


def _label(text: str, width: int) -> str:
    return textwrap.fill(printable(text), width)
