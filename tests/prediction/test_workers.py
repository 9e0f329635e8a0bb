import json
import os
import pickle
import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest

import syntaxre
from syntaxre import BatchPredictor
from syntaxre.formats import to_dict
from syntaxre.prediction import workers
from tests import support
from tests.support import corpus

RECORDS = [{"id": f"d{i}", "text": f"<e1>Mia</e1> has {i} <e2>firms</e2>"} for i in range(6)]
UNCLOSED = {"id": "bad", "text": "<e1>Mia runs <e2>it</e2>"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory):
    support.task("relation", "plain").save_pretrained(folder := tmp_path_factory.mktemp("model"))
    return folder


def labels(records):
    return {record["id"]: record["relations"][0]["label"] for record in records}


def expected(folder):
    return labels(map(to_dict, syntaxre.load(folder).predict(RECORDS)))


def test_rows_keep_their_order_ids_and_faults(folder):
    spans = [{"start": i, "end": i + 1} for i in range(1500)]
    crowded = {"id": 7, "words": ["a"] * 1500, "entities": spans}
    lines = [*map(json.dumps, [RECORDS[0], UNCLOSED, crowded, RECORDS[1]]), "{", "[]"]
    predictor = BatchPredictor(folder, lines="line")
    assert len(pickle.dumps(predictor)) < 1000
    workers._loaded.cache_clear()
    for _ in range(2):
        columns = pickle.loads(pickle.dumps(predictor))({"line": lines})
    assert workers._loaded.cache_info().misses == 1
    assert columns["id"] == ["d0", "bad", "7", "d1", "", ""]
    assert [json.loads(line)["id"] for line in columns["document"] if line] == ["d0", "d1"]
    reasons = ["", "<e1>", "over the limit", "", "is not JSON (", "not a JSON object"]
    for reason, fault, line in zip(reasons, columns["fault"], columns["document"], strict=True):
        assert (reason in fault, bool(fault), bool(line)) == (True, bool(reason), not reason)


def test_datasets_map(folder):
    datasets = pytest.importorskip("datasets")
    rows = datasets.Dataset.from_list([*RECORDS, UNCLOSED])
    mapped = rows.map(BatchPredictor(folder), batched=True, batch_size=3, num_proc=2)
    assert labels(map(json.loads, mapped["document"][:6])) == expected(folder)
    assert [row["id"] for row in mapped if row["fault"]] == ["bad"]

    documents = corpus(3)
    nested = datasets.Dataset.from_list([*map(to_dict, documents)])
    answered = nested.map(BatchPredictor(folder), batched=True)["document"]
    assert [*map(json.loads, answered)] == [*map(to_dict, syntaxre.load(folder).predict(documents))]


def test_the_ray_recipe_on_two_workers(folder, tmp_path):
    pytest.importorskip("ray")
    for name in ("lines", "parquet"):
        (tmp_path / name).mkdir()
    for i, part in enumerate([RECORDS[:3], [UNCLOSED, *RECORDS[3:]]]):
        (tmp_path / f"lines/{i}.jsonl").write_text("".join(f"{json.dumps(r)}\n\n" for r in part))
        pd.DataFrame(part).to_parquet(tmp_path / f"parquet/{i}.parquet")
    code = """
import pathlib, ray, runpy, sys
ray.init("local", num_cpus=2, include_dashboard=False, _node_ip_address="127.0.0.1")
predict = runpy.run_path(sys.argv[1], run_name="recipe")["predict"]
for name in ("lines", "parquet"):
    assert predict(sys.argv[2], pathlib.Path(name), pathlib.Path(name + "-out"), 2) == 1
"""
    recipe = Path(__file__).parents[2] / "examples/ray_data.py"
    local = {**os.environ, "RAY_USAGE_STATS_ENABLED": "0"}
    run = [sys.executable, "-c", code, recipe, folder]
    subprocess.run(run, cwd=tmp_path, env=local, check=True, timeout=400)
    for name in ("lines", "parquet"):
        documents = syntaxre.read(tmp_path / f"{name}-out/documents")
        assert (len(documents), labels(map(to_dict, documents))) == (6, expected(folder))
        faults = "".join(path.read_text() for path in tmp_path.glob(f"{name}-out/faults/*"))
        assert json.loads(faults)["id"] == "bad"


def test_a_null_stays_with_its_row(folder):
    columns = BatchPredictor(folder, lines="line")({"line": [json.dumps(RECORDS[0]), None]})
    assert [*map(bool, columns["fault"])] == [False, True]
    # Ray hands a Parquet list with a null over as floats, with NaN for the root's head.
    row = {name: [value] for name, value in to_dict(corpus(1)[0]).items()}
    row["heads"] = [np.array(row["heads"][0], dtype=float)]
    assert BatchPredictor(folder)(row)["fault"] == [""]
