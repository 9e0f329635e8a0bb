"""A model that `export` wrote, on ONNX Runtime."""

import os
import shutil
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from pathlib import Path
from threading import RLock
from typing import Any, Self

import numpy as np

from syntaxre.errors import InputError
from syntaxre.files import current_file, replacing_files
from syntaxre.formats.extras import require
from syntaxre.prediction.model import Model
from syntaxre.prediction.relations import RelationModel
from syntaxre.prediction.trees import ParsingModel
from syntaxre.processing.base import Processor
from syntaxre.processing.batch import ArrayBatch
from syntaxre.processing.description import rebuild_processor
from syntaxre.processing.examples import Answer, Example
from syntaxre.scoring.attachment import AttachmentTally
from syntaxre.scoring.relations import PairTally, SemEvalTally
from syntaxre.scoring.spans import RoleTally, SpanTally
from syntaxre.scoring.tally import Report
from syntaxre.scoring.triples import TripleTally
from syntaxre.storage import model_folder as files
from syntaxre.text.annotations import Json

TALLIES = {
    t.name: t for t in (PairTally, SemEvalTally, SpanTally, RoleTally, AttachmentTally, TripleTally)
}
_PROVIDERS = {"cpu": "CPUExecutionProvider", "cuda": "CUDAExecutionProvider"}
_SCORING = RLock()


class ExportedModel(Model):
    """What `load` gives for an export. It predicts and scores as its task did, without torch.

    Args:
        folder: What `export` wrote.
        threads: For one batch; by default ``OMP_NUM_THREADS``, or else one a core.
        threshold: In place of the saved one.

    Attributes:
        labels: As on `Task`.
        provenance: Likewise.
        reports: The scores of the model before it was exported.
    """

    processor: Processor
    device = "cpu"

    def __init__(
        self,
        folder: str | os.PathLike[str],
        *,
        threads: int | None = None,
        threshold: float | None = None,
    ) -> None:
        self.folder, self.threads = Path(folder).absolute(), threads
        config, tokenizer = files.read_config(folder), files.read_tokenizer(self.folder)
        self.provenance, self.reports, self.parser = config["provenance"], config["scores"], None
        try:
            self.processor = rebuild_processor(config["export"], tokenizer)
            self._tally = config["export"]["tally"]
            self.metric = self._new_tally()
        except (KeyError, TypeError) as error:
            raise files.damaged(self.folder / files.CONFIG, repr(error)) from error
        self.labels = self.processor.labels
        if threshold is not None:
            self.decision_threshold = threshold
        with ThreadPoolExecutor(1) as thread:  # each takes a second for a base-size model
            checked = thread.submit(files.check_weights, self.folder, config, files.GRAPH)
            try:
                self._session = self._start()
            finally:
                checked.result()  # its message is the plainer

    def to(self, device: object) -> Self:
        """Run on ``cpu``, or on ``cuda`` with the package onnxruntime-gpu."""
        if str(device) != self.device:
            self._session, self.device = self._start(str(device)), str(device)
        return self

    def outputs(self, batch: ArrayBatch) -> list[np.ndarray]:
        """The graph's results for a batch of the processor."""
        arrays = graph_inputs(batch)
        return self._session.run(None, {i.name: arrays[i.name] for i in self._session.get_inputs()})

    def answer(self, examples: Sequence[Example], *, scored: bool = False) -> list[Answer]:
        batch = self.processor.collate(examples)
        predictions = self.processor.decode(batch, self.outputs)
        if scored:
            self.metric.update(*self.processor.to_score(predictions, batch["gold"]))
            self._counted = True
        return predictions

    def save_pretrained(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Copy the export."""
        if not overwrite:
            files.check_free(Path(folder), "pass overwrite=True")
        with replacing_files(Path(folder)) as staging:
            for name in files.FILES:
                if name != files.WEIGHTS and (path := current_file(self.folder, name)).exists():
                    shutil.copyfile(path, staging / name)

    def __reduce__(self) -> tuple[object, ...]:
        return _reopened, (
            type(self),
            self.folder,
            self.threads,
            self.device,
            self.decision_threshold,
        )

    def _start(self, device: str = "cpu") -> Any:
        require("onnxruntime", "onnx")
        import onnxruntime

        kind, _, number = device.partition(":")
        if _PROVIDERS.get(kind) not in onnxruntime.get_available_providers():
            raise InputError(
                f"this ONNX Runtime cannot use {device}; install its GPU build, or use cpu"
            )
        options, usual = onnxruntime.SessionOptions(), os.environ.get("OMP_NUM_THREADS", "")
        options.intra_op_num_threads = self.threads or (int(usual) if usual.isdecimal() else 0)
        options.log_severity_level = 3
        provider = _PROVIDERS[kind], {"device_id": number} if number else {}
        path = current_file(self.folder, files.GRAPH)
        return onnxruntime.InferenceSession(os.fspath(path), options, providers=[provider])

    def _new_tally(self) -> Any:
        return TALLIES[self._tally["name"]](self.processor.labels, **self._tally["options"])

    @contextmanager
    def _scoring(self) -> Iterator[None]:
        with _SCORING:
            self.metric, self._counted = self._new_tally(), False
            yield

    def _scores(self) -> Report | None:
        return self.metric.report() if self._counted else None


class _Relations(RelationModel, ExportedModel):
    pass


class _Roles(ExportedModel):
    name, field = "srl", "frames"


class _Entities(ExportedModel):
    name, field = "ner", "entities"


class _Trees(ParsingModel, ExportedModel):
    pass


class _Triples(ExportedModel):
    name, field = "extraction", "triples"


EXPORTS = {cls.name: cls for cls in (_Relations, _Roles, _Entities, _Trees, _Triples)}


def graph_inputs(batch: ArrayBatch) -> dict[str, np.ndarray]:
    """The batch's arrays by name, with those that are optional filled in."""
    arrays: dict[str, Json] = {"rows": np.arange(len(batch["word_mask"])), **batch}
    if edges := batch.get("graph"):
        weights = np.ones(len(edges.types), np.float32) if edges.weights is None else edges.weights
        arrays |= {f"graph_{k}": v for k, v in edges._replace(weights=weights)._asdict().items()}
    return {name: value for name, value in arrays.items() if isinstance(value, np.ndarray)}


def _reopened(
    cls: type[ExportedModel], folder: Path, threads: int, device: str, threshold: float
) -> ExportedModel:
    return cls(folder, threads=threads, threshold=threshold).to(device)
