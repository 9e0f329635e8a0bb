"""A task's tensors-only part as an ONNX graph whose every size is free."""

import logging
import warnings
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

import torch
from torch import Tensor, nn
from torch.export import Dim

from syntaxre.errors import InputError
from syntaxre.nn.graph import Graph
from syntaxre.prediction.exported import graph_inputs
from syntaxre.processing.batch import ArrayBatch
from syntaxre.tasks.base import Task


class _Readout(nn.Module):
    def __init__(self, task: Task, names: list[str]) -> None:
        super().__init__()
        self.task, self.names = task, names

    def forward(self, tensors: list[Tensor]) -> Tensor | tuple[Tensor, ...]:
        batch: Any = dict(zip(self.names, tensors, strict=True))
        if "graph_mask" in batch:
            batch["graph"] = Graph(*(batch[f"graph_{part}"] for part in Graph._fields))
        return self.task.readout(self.task(batch), batch)


def write_graph(task: Task, batch: ArrayBatch, other: ArrayBatch, path: Path) -> None:
    """Trace the task on ``batch``. The sizes in which ``other`` differs stay free."""
    inputs = {
        name: torch.tensor(array)
        for name, array in graph_inputs(batch).items()
        if task.encoder.needs_trees or not name.startswith("graph_")
    }
    shapes = {name: array.shape for name, array in graph_inputs(other).items()}
    free = [
        {axis: Dim.DYNAMIC for axis, size in enumerate(shapes[name]) if size != tensor.shape[axis]}
        for name, tensor in inputs.items()
    ]
    try:
        with _quietly():
            readout, tensors = _Readout(task, [*inputs]).eval(), [*inputs.values()]
            traced = torch.export.export(readout, (tensors,), dynamic_shapes=(free,), strict=False)
            program = torch.onnx.export(traced, input_names=[*inputs], verbose=False)
    except Exception as error:  # the backbone's or a user's code may raise anything
        reason = " ".join(str(error.__cause__ or error).split())
        raise InputError(
            f"torch cannot trace this model with free sizes ({reason:.300}); in code of your own, "
            "write x.shape[0] for len(x), and do not branch on a tensor's values"
        ) from error
    assert program is not None
    graph = program.model.graph
    for unused in [value for value in graph.inputs if not value.uses()]:
        graph.inputs.remove(unused)
    for node in graph.all_nodes():
        node.metadata_props.clear()  # they name this machine's files
    program.save(path, external_data=False)


def write_int8(source: Path, path: Path) -> None:
    """The graph with its weight matrices, and at run time their inputs, in 8 bits."""
    import onnx
    from onnxruntime.quantization import quantize_dynamic

    model = onnx.load(source)
    # ONNX Runtime 1.22 transposes weights, and then trips over their recorded shapes.
    weights = {tensor.name for tensor in model.graph.initializer}
    for shape in [value for value in model.graph.value_info if value.name in weights]:
        model.graph.value_info.remove(shape)
    # Without reduce_range, products overflow 16 bits on x86 processors that lack VNNI.
    with _quietly():
        quantize_dynamic(model, path, ["MatMul", "Gather"], per_channel=True, reduce_range=True)
    model = onnx.load(path)
    _scale_each_row(model)
    onnx.save(model, path)


def _scale_each_row(model: Any) -> None:
    """ONNX's dynamic scale is that of a whole batch, which makes one answer depend on the rest."""
    from onnx import TensorProto, helper

    constants: dict[str, Any] = {
        "rows/axes": (TensorProto.INT64, [1], [-1]),
        "rows/step": (TensorProto.FLOAT, [], [1 / 127]),
        "rows/least": (TensorProto.FLOAT, [], [1e-12]),
        "rows/one": (TensorProto.FLOAT, [], [1]),
        "rows/zero": (TensorProto.UINT8, [], [128]),
    }
    model.graph.initializer.extend(helper.make_tensor(k, *v) for k, v in constants.items())
    nodes, rows = [], {}  # by each value that is to hold a row's scale, that scale
    for node in model.graph.node:
        if node.op_type == "DynamicQuantizeLinear":
            [x], (rounded, scale, zero) = node.input, node.output
            rows[scale] = own = f"{scale}/row"
            steps = [
                ("Abs", [x], f"{scale}/size"),
                ("ReduceMax", [f"{scale}/size", "rows/axes"], f"{scale}/most"),
                ("Max", [f"{scale}/most", "rows/least"], f"{scale}/range"),
                ("Mul", [f"{scale}/range", "rows/step"], own),
                ("Div", [x, own], f"{scale}/steps"),
                ("QuantizeLinear", [f"{scale}/steps", "rows/one", "rows/zero"], rounded),
                ("Identity", ["rows/zero"], zero),
                ("Identity", ["rows/one"], scale),
            ]
            nodes += [helper.make_node(kind, inputs, [output]) for kind, inputs, output in steps]
            continue
        nodes.append(node)
        if node.input and node.input[0] in rows:  # times the weights' scale
            rows[node.output[0]] = rows[node.input[0]]
        elif node.input and node.input[-1] in rows:
            # A step of its own: ONNX Runtime's fused product would scale the bias too.
            output, node.output[0] = node.output[0], f"{node.output[0]}/unscaled"
            nodes.append(helper.make_node("Mul", [*node.output, rows[node.input[-1]]], [output]))
    model.graph.ClearField("node")
    model.graph.ClearField("value_info")  # it has the scales as scalars
    model.graph.node.extend(nodes)


@contextmanager
def _quietly() -> Iterator[None]:
    """The exporters log advice that is meant for their own developers."""
    before = logging.root.manager.disable
    logging.disable(logging.ERROR)
    try:
        with warnings.catch_warnings(action="ignore"):
            yield
    finally:
        logging.disable(before)
