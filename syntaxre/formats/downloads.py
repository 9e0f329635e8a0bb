"""Public corpora that are fetched by name, once, into the user's cache."""

import re
from pathlib import Path
from typing import Any, TypeVar

from syntaxre.errors import InputError
from syntaxre.locations import cache_root

_Source = TypeVar("_Source")
_SEMEVAL = (
    "https://raw.githubusercontent.com/sahitya0000/Relation-Classification/"
    "8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus"
)
_UD = "https://raw.githubusercontent.com/UniversalDependencies"
DATASETS = {
    "semeval:train": (
        f"{_SEMEVAL}/SemEval2010_task8_training/TRAIN_FILE.TXT",
        "c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3",
    ),
    "semeval:test": (
        f"{_SEMEVAL}/SemEval2010_task8_testing_keys/TEST_FILE_FULL.TXT",
        "9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8",
    ),
    "en_ewt:train": (
        f"{_UD}/UD_English-EWT/c491d62a7a0447946ac85b11308083ea61328ece/en_ewt-ud-train.conllu",
        "4ee86f89e2f9949f9896cf515b41654e54ed53c8c0aa8d3390e4722084054c74",
    ),
    "pt_bosque:train": (
        f"{_UD}/UD_Portuguese-Bosque/e916e156c75b0dfb049f4f8f3a49c36b6b7ed76a/"
        "pt_bosque-ud-train.conllu",
        "2d28f469f8db2cacf8ba1beac3721c9c61efc0b25c3d361507eb79aab565900b",
    ),
}
_TREEBANKS = {"en": "en_ewt", "en_ewt": "en_ewt", "pt": "pt_bosque", "pt_bosque": "pt_bosque"}


def for_split(source: _Source, split: str) -> _Source | str:
    """``source``, but the bare name ``semeval`` stands for that corpus's ``split``."""
    if not isinstance(source, str) or source != "semeval" or Path(source).is_file():
        return source
    if split == "val":
        raise InputError("SemEval has no validation file; hold out a share, such as 0.1")
    return f"semeval:{split}"


def treebank_named(source: Any) -> Any:
    """``source``, but a language or a treebank's name stands for that treebank's training part."""
    if isinstance(source, list | tuple):
        return [*map(treebank_named, source)]
    is_name = isinstance(source, str) and re.fullmatch(
        r"[A-Za-z]{2,3}(_[A-Za-z0-9]{1,30})?", source
    )
    if not is_name or Path(source).exists():
        return source
    if source.lower() not in _TREEBANKS:
        raise InputError(
            f"is neither a file nor one of the treebanks {', '.join(_TREEBANKS)}; "
            "download a CoNLL-U "
            "file from https://universaldependencies.org, and give its path",
            source,
        )
    return f"{_TREEBANKS[source.lower()]}:train"


def fetch(name: str) -> Path:
    """The checksummed file of a dataset."""
    import pooch

    url, sha256 = DATASETS[name]
    path = cache_root() / "datasets" / name.partition(":")[0] / url.rpartition("/")[2]
    try:
        return Path(pooch.retrieve(url, f"sha256:{sha256}", path.name, path.parent))
    except OSError as error:
        problem = f"the download failed ({type(error).__name__})"
    except ValueError:
        problem = "the download has the wrong checksum"
    raise InputError(
        f"{problem}; fetch {url} yourself, and pass its path or save it as {path}", name
    )
