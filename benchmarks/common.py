"""Arguments, backbones and side-by-side timing for the benchmarks."""

import argparse
import os
import re
import resource
import statistics
import time
import warnings
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import Any

import torch
from tokenizers import BertWordPieceTokenizer, processors
from transformers import AutoModel, AutoTokenizer, BertConfig, BertModel, PreTrainedTokenizerFast

import syntaxre

MINILM, BERT = "sentence-transformers/all-MiniLM-L6-v2", "google-bert/bert-base-uncased"
_SHAPES = {
    MINILM: {"hidden_size": 384, "num_hidden_layers": 6, "intermediate_size": 1536},
    BERT: {},
}


def arguments(description: str | None, **counts: int) -> argparse.Namespace:
    """The common flags, and one for each of ``counts``."""
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument("--data", type=Path, default=os.environ.get("SYNTAXRE_DATA"))
    parser.add_argument("--device", type=torch.device, default="cpu")
    parser.add_argument("--threads", type=int, default=1)
    parser.add_argument("--offline", action="store_true", help="random weights; own vocabulary")
    for name, default in counts.items():
        parser.add_argument(f"--{name}", type=int, default=default)
    args = parser.parse_args()
    if args.data is None:
        parser.error("give the folder of corpora as --data or SYNTAXRE_DATA")
    torch.set_num_threads(args.threads)
    torch.manual_seed(0)
    warnings.simplefilter("ignore")
    return args


def semeval(args: argparse.Namespace, split: str = "train") -> list[syntaxre.Document]:
    return syntaxre.read(args.data / "semeval-corenlp" / f"{split}.txt")


def running_text(words: Sequence[str]) -> str:
    """Tokens as they would be typed."""
    closing = r" (?=([.,;:!?%)\]]+|'(s|re|ve|ll|d|m|')?|n't)( |$))"
    return re.sub(rf"{closing}|(?<=[(\[$]) |(?<=``) ", "", " ".join(words))


def backbone(name: str, args: argparse.Namespace) -> tuple[Any, Any]:
    """A model and its tokenizer."""
    if not args.offline:
        return AutoModel.from_pretrained(name), AutoTokenizer.from_pretrained(name)
    pieces = BertWordPieceTokenizer()
    pieces.train_from_iterator((" ".join(d.words) for d in semeval(args)), show_progress=False)
    special = {f"{name}_token": f"[{name.upper()}]" for name in ("cls", "pad", "sep", "unk")}
    tokenizer = PreTrainedTokenizerFast(tokenizer_object=pieces._tokenizer, **special)
    tokenizer.backend_tokenizer.post_processor = processors.BertProcessing(
        ("[SEP]", tokenizer.sep_token_id), ("[CLS]", tokenizer.cls_token_id)
    )
    return BertModel(BertConfig(**_SHAPES[name])), tokenizer


def clock(args: argparse.Namespace) -> float:
    """Seconds. One CPU thread is timed by its own clock, which other programs disturb least."""
    if args.device.type == "cuda":
        torch.cuda.synchronize()
    alone = args.device.type == "cpu" and args.threads == 1
    return time.process_time() if alone else time.perf_counter()


def peak() -> float:
    """The most memory that this process has held, in MB."""
    return resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / 2**10


def side_by_side(
    args: argparse.Namespace,
    works: dict[str, Callable[[Any], Any]],
    items: Sequence[Any],
    rounds: int = 1,
) -> dict[str, float]:
    """Seconds of each work over ``items``: in turn on each item, the median of its rounds."""
    for work in works.values():
        work(items[0])
    totals = dict.fromkeys(works, 0.0)
    for item in items:
        times: dict[str, list[float]] = {name: [] for name in works}
        for name in [*works] * rounds:
            start = clock(args)
            works[name](item)
            times[name].append(clock(args) - start)
        for name in works:
            totals[name] += statistics.median(times[name])
    return totals


def show(title: str, seconds: dict[str, float]) -> None:
    """Each time, and its ratio to the first."""
    print(title, flush=True)
    for name, value in seconds.items():
        print(f"  {name:34}{1000 * value:12.1f} ms{value / next(iter(seconds.values())):10.3f} x")
