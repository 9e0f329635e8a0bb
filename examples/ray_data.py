"""Map a model over a folder of JSON lines or Parquet with Ray Data (the extra ``ray``).

    python examples/ray_data.py model corpus/ predictions/ --workers 2

On a cluster, set RAY_ADDRESS, and keep the model and both folders where every node sees them.
"""

import argparse
import sys
from pathlib import Path

import ray

import syntaxre


def predict(model: str, source: Path, out: Path, workers: int, gpus: float = 0) -> int:
    """Write ``out/documents/*.jsonl``, and ``out/faults`` with the id and the reason of each bad
    record. Returns their number.
    """
    if out.exists():
        raise syntaxre.InputError("exists already; choose a new folder", str(out))
    if parquet := any(source.rglob("*.parquet")):
        rows = ray.data.read_parquet(str(source.absolute()))
    else:  # as text, for Ray's JSON reader gives up on a whole file at one bad line
        rows = ray.data.read_text(str(source.absolute()), encoding="utf-8-sig")
    device = "cuda" if gpus else "cpu"
    predictor = syntaxre.BatchPredictor(model, lines=None if parquet else "text", device=device)
    pool = ray.data.TaskPoolStrategy(size=workers)
    answers = rows.map_batches(predictor, batch_size=512, compute=pool, num_gpus=gpus).materialize()

    good = answers.filter(lambda row: not row["fault"])
    good.write_datasink(Lines(str(out.absolute() / "documents"), file_format="jsonl"))
    faults = answers.filter(lambda row: bool(row["fault"])).select_columns(["id", "fault"])
    faults.write_json(str(out.absolute() / "faults"))
    return faults.count()


class Lines(ray.data.datasource.BlockBasedFileDatasink):
    def write_block_to_file(self, block, file):
        file.write("".join(f"{line}\n" for line in block.to_pandas()["document"]).encode())


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__.partition("\n")[0])
    parser.add_argument("model", help="a model folder or an export")
    parser.add_argument("source", type=Path)
    parser.add_argument("out", type=Path)
    parser.add_argument("--workers", type=int, default=2)
    parser.add_argument("--gpus", type=float, default=0, help="for each worker")
    print(f"bad records left out: {predict(**vars(parser.parse_args())):,}", file=sys.stderr)
