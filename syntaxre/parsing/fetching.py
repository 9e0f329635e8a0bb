"""Official spaCy models, fetched once into the cache and never into the environment."""

import os
import re
import shutil
import subprocess
import sys
import zipfile
import zlib
from collections.abc import Callable
from functools import partial
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.files import lock
from syntaxre.locations import cache_root

OFFICIAL = re.compile(r"[a-z]{2}_(core|dep|ent|sent)_(web|news|wiki|ud)_(sm|md|lg|trf)")
RELEASES = "https://github.com/explosion/spacy-models/releases/download"
_CONDA_CLIENTS = ("micromamba", "mamba", "conda")
_CONDA_SECONDS = 900


def fetch_model(name: str, version: str) -> Path:
    """The folder of an official model, which is fetched unless the cache has it."""
    folder = cache_root() / "spacy" / f"{name}-{version}"
    try:
        if not folder.is_dir():
            with lock(Path(f"{folder}.lock")):
                if not folder.is_dir():
                    _fetch(name, version, folder)
    except OSError as error:
        raise InputError(
            f"cannot keep the spaCy model {name} in {folder.parent} ({error}); set SYNTAXRE_CACHE "
            f"to a folder that can be written, or run: python -m spacy download {name}"
        ) from error
    return folder


def _fetch(name: str, version: str, folder: Path) -> None:
    routes: dict[str, Callable[[str, str, Path], None]] = {}
    if client := next(filter(None, map(shutil.which, _CONDA_CLIENTS)), None):
        routes["conda-forge"] = partial(_from_conda, client)
    routes["spaCy's release"] = _from_release

    # The model appears by one rename, so a kill leaves only this folder, for the next try to clear.
    scratch = Path(f"{folder}.partial")
    failures = []
    for origin, route in routes.items():
        print(f"Fetching {name} from {origin} into {folder.parent}", file=sys.stderr)
        shutil.rmtree(scratch, ignore_errors=True)
        try:
            route(name, version, scratch)
            config = next(scratch.rglob(f"{folder.name}/config.cfg"), None)
            if config is None:
                raise OSError("the package holds no pipeline")
            config.parent.rename(folder)
            return
        except (OSError, subprocess.TimeoutExpired, zipfile.BadZipFile, zlib.error) as error:
            failures.append(f"  {origin}: {error!s:.300}\n")
        finally:
            shutil.rmtree(scratch, ignore_errors=True)
    raise InputError(
        f"the spaCy model {name} is not installed, and could not be fetched\n{''.join(failures)}"
        "Check the name. With a network, run one of\n"
        f"  python -m spacy download {name}\n"
        f"  conda install -c conda-forge spacy-model-{name}={version}\n"
        f"or copy the model's folder from another machine to {folder}"
    )


def _from_conda(client: str, name: str, version: str, scratch: Path) -> None:
    options = ["--yes", "--quiet", "--no-deps", "--override-channels", "--channel", "conda-forge"]
    result = subprocess.run(
        [client, "create", *options, "--prefix", scratch, f"spacy-model-{name}={version}"],
        stdin=subprocess.DEVNULL,
        capture_output=True,
        text=True,
        errors="replace",
        timeout=_CONDA_SECONDS,
        env={**os.environ, "CONDA_REGISTER_ENVS": "false"},
    )
    if result.returncode:
        raise OSError(" ".join(result.stderr.split())[-300:] or f"status {result.returncode}")


def _from_release(name: str, version: str, scratch: Path) -> None:
    import pooch

    url = f"{RELEASES}/{name}-{version}/{name}-{version}-py3-none-any.whl"
    pooch.retrieve(url, None, "wheel", scratch, processor=pooch.Unzip())
