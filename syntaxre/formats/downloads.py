"""Public corpora that are fetched by name, once, into the user's cache."""

from pathlib import Path
from typing import TypeVar

from syntaxre.errors import InputError
from syntaxre.locations import cache_root

_Source = TypeVar("_Source")
_SEMEVAL = (
    "https://raw.githubusercontent.com/sahitya0000/Relation-Classification/"
    "8eebbf2727013aaaa5ecd18b1f4732bd848e1e1c/corpus"
)
DATASETS = {
    "semeval:train": (
        f"{_SEMEVAL}/SemEval2010_task8_training/TRAIN_FILE.TXT",
        "c22fee88957d245a4b1650c6743eb8c594dcdeffc6a2aa1fa6cced059eebf0e3",
    ),
    "semeval:test": (
        f"{_SEMEVAL}/SemEval2010_task8_testing_keys/TEST_FILE_FULL.TXT",
        "9ec7a35d5582b4da0fb72aa55a6121bc414ade573459e1dcf68bf189f8c18ae8",
    ),
}


def for_split(source: _Source, split: str) -> _Source | str:
    """``source``, but the bare name ``semeval`` stands for that corpus's ``split``."""
    if not isinstance(source, str) or source != "semeval" or Path(source).is_file():
        return source
    if split == "val":
        raise InputError("SemEval has no validation file; hold out a share, such as 0.1")
    return f"semeval:{split}"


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
