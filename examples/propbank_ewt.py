"""Join PropBank's roles to the words and gold trees of UD English EWT.

The result is a span SRL benchmark that needs no LDC licence:

    git clone https://github.com/propbank/propbank-release
    git clone --branch r2.9 https://github.com/UniversalDependencies/UD_English-EWT
    python examples/propbank_ewt.py propbank-release UD_English-EWT ewt
    syntaxre train srl --train ewt/train.jsonl --val ewt/dev.jsonl --model late --out model

The trees and the spans derive from the same constituency trees, so what a model gains from
these trees is an upper bound. Both corpora are under CC BY-SA 4.0.
"""

import argparse
import re
import sys
import warnings
from pathlib import Path

from syntaxre import Document, InputError
from syntaxre.formats import read, write


def read_skeletons(propbank: Path) -> dict[str, Document]:
    """PropBank's sentences, whose words are masked, by the id that they have in UD."""
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*the words are masked")
        documents = read(propbank / "data/google/ewt", "propbank")
    skeletons = {}
    for document in documents:
        if match := re.fullmatch(r"google/ewt/(\w+)/00/(.+)\.xml-(\d+)", document.id or ""):
            genre, name, index = match.groups()
            skeletons[f"{genre}-{name}-{int(index) + 1:04d}"] = document
    return skeletons


def convert(propbank: Path, treebank: Path, out: Path) -> None:
    skeletons = read_skeletons(propbank)
    for split in ("train", "dev", "test"):
        path = treebank / f"en_ewt-ud-{split}.conllu"
        compressed = path.with_suffix(".conllu.gz")
        trees = read(compressed if compressed.exists() else path)
        pairs = [(tree, skeletons[tree.id]) for tree in trees if tree.id in skeletons]
        joined = [
            tree.replace(frames=skeleton.frames)
            for tree, skeleton in pairs
            if len(tree.words) == len(skeleton.words)
        ]
        write(joined, out / f"{split}.jsonl")
        print(
            f"{split}: {len(joined):,} sentences, {sum(len(d.frames) for d in joined):,} "
            f"predicates; left out {len(trees) - len(pairs)} without roles and "
            f"{len(pairs) - len(joined)} of another length"
        )


if __name__ == "__main__":
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter
    )
    parser.add_argument("propbank", type=Path, help="a clone of propbank-release")
    parser.add_argument("treebank", type=Path, help="a clone of UD_English-EWT")
    parser.add_argument("out", type=Path, help="the folder for train, dev and test.jsonl")
    try:
        convert(**vars(parser.parse_args()))
    except InputError as error:
        print(error, file=sys.stderr)
        sys.exit(2)
