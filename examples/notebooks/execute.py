"""Runs these notebooks, and stores them with their output: ``python execute.py FOLDER [NAME...]``.

FOLDER has the corpora that they ask for, and takes what they write. Pictures are stored as PNG,
which every viewer shows.
"""

import re
import sys
from base64 import b64encode
from pathlib import Path

import nbformat
from nbclient import NotebookClient
from resvg_py import svg_to_bytes

FOLDERS = re.compile(r"(?<![\w./<])/(?:[\w.-]+/)+")  # those of this machine, in warnings


def tidy(output: nbformat.NotebookNode) -> None:
    data = output.get("data", {})
    for kind in ("text/html", "image/svg+xml"):
        if data.get(kind, "").startswith("<svg"):
            png = svg_to_bytes(data[kind], dpi=96, zoom=1.25, background="white")
            output["data"] = {"image/png": b64encode(png).decode(), "text/plain": "<picture>"}
    if "text" in output:
        output["text"] = FOLDERS.sub("", output["text"])


folder, *names = sys.argv[1:]
for path in sorted(Path(__file__).parent.glob("*.ipynb")):
    if not names or path.name.startswith(tuple(names)):
        notebook = nbformat.read(path, as_version=4)
        options = {"record_timing": False, "coalesce_streams": True, "store_widget_state": False}
        NotebookClient(notebook, resources={"metadata": {"path": folder}}, **options).execute()
        for cell in notebook.cells:
            for output in cell.get("outputs", ()):
                tidy(output)
        nbformat.write(notebook, path)
