"""Runs these notebooks, and stores them with their output: ``python execute.py FOLDER [NAME...]``.

FOLDER has the files that they ask for, and takes what they write. Pictures are stored as PNG,
which every viewer shows. Progress bars, and what Lightning says of every run, are left out.
"""

import re
import sys
from base64 import b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from resvg_py import svg_to_bytes

FOLDERS = re.compile(r"(?<![\w./<])/(?:[\w.-]+/)+")  # those of this machine, in warnings
CHATTER = re.compile(
    r"(?m)^(?:.*(?:IProgress|autonotebook|LeafSpec|Loading weights|PU available|Tip: ).*"
    r"|Loading `train_dataloader`.*|`Trainer.fit` stopped.*)\n?"
)


def is_telling(output: nbformat.NotebookNode) -> bool:
    text = output.get("text", output.get("data", {}).get("text/plain"))
    return bool(text and text.strip()) and "ipywidgets" not in text


def tidy(output: nbformat.NotebookNode) -> None:
    data = output.get("data", {})
    for kind in ("text/html", "image/svg+xml"):
        if data.get(kind, "").startswith("<svg"):
            png = svg_to_bytes(data[kind], dpi=96, zoom=1.25, background="white")
            output["data"] = {"image/png": b64encode(png).decode(), "text/plain": "<picture>"}
    if "text" in output:
        output["text"] = FOLDERS.sub("", CHATTER.sub("", output["text"]))


def store(notebook: nbformat.NotebookNode, path: Path) -> None:
    for cell in notebook.cells:
        if cell.cell_type == "code":
            for output in cell.outputs:
                tidy(output)
            cell.outputs = [*filter(is_telling, cell.outputs)]
    nbformat.write(notebook, path)


if __name__ == "__main__":
    folder, *names = sys.argv[1:]
    options = {"record_timing": False, "coalesce_streams": True, "store_widget_state": False}
    for path in sorted(Path(__file__).parent.glob("*.ipynb")):
        if not names or path.name.startswith(tuple(names)):
            notebook = nbformat.read(path, as_version=4)
            client = NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options)
            store(client.execute(), path)
