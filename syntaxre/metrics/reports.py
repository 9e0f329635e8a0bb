"""Any torchmetrics metric's result as plain numbers."""

import warnings
from collections.abc import Iterator, Mapping
from contextlib import contextmanager

from torchmetrics import Metric, MetricCollection

from syntaxre.scoring.tally import Report

AnyMetric = Metric | MetricCollection


def report_of(metric: AnyMetric, monitor: str) -> Report:
    """The metric's own ``report()``, else what it computes. A lone figure is named ``monitor``."""
    with warnings.catch_warnings():  # a process may have had only fillers
        warnings.filterwarnings("ignore", "The ``compute`` method")
        if callable(own := getattr(metric, "report", None)):
            return own()
        result = metric.compute()
    figures = result if isinstance(result, Mapping) else {monitor: result}
    plain = {k: float(v) if v.numel() == 1 else v.tolist() for k, v in figures.items()}
    return {"metric": type(metric).__name__, **plain}


def empty_report(metric: AnyMetric, monitor: str) -> Report | None:
    """The report before any batch, which shows its keys; None if the metric needs a batch."""
    with on_this_process(metric), warnings.catch_warnings(action="ignore"):
        try:
            return report_of(metric, monitor)
        except (RuntimeError, ValueError, IndexError, ZeroDivisionError):
            return None


def _parts_of(metric: AnyMetric) -> list[Metric]:
    return [module for module in metric.modules() if isinstance(module, Metric)]


def lower_is_better(metric: AnyMetric, monitor: str) -> bool:
    part = metric[monitor] if isinstance(metric, MetricCollection) and monitor in metric else metric
    return getattr(part, "higher_is_better", None) is False


@contextmanager
def on_this_process(metric: AnyMetric) -> Iterator[None]:
    """An empty metric, before and after, that adds nothing from other processes."""
    metric.reset()
    for part in _parts_of(metric):
        part._to_sync = False
    try:
        yield
    finally:
        for part in _parts_of(metric):
            part._to_sync = part.sync_on_compute
        metric.reset()
