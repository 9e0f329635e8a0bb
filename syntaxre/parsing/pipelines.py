"""Loading a spaCy pipeline, and finding out what it is and does."""

from __future__ import annotations

import hashlib
import os
from collections.abc import Iterable
from importlib.metadata import entry_points
from pathlib import Path
from typing import TYPE_CHECKING

from syntaxre.errors import InputError
from syntaxre.parsing.fetching import OFFICIAL, fetch_model

if TYPE_CHECKING:
    from spacy.language import Language


def reloadable_name(pipeline: str | os.PathLike[str]) -> str:
    """A name as it is, and a path made absolute."""
    path = Path(pipeline).expanduser()
    is_name = pipeline == path.name and not (path / "config.cfg").is_file()
    return path.name if is_name else str(path.resolve())


def load_pipeline(name: str) -> Language:
    """An installed pipeline, a folder's or ``blank:xx``. A missing official one is fetched."""
    import spacy

    # spaCy would import any installed package of that name, and a model folder may have named it.
    installed = name in entry_points(group="spacy_models").names
    source: str | Path = name if installed or name.startswith("blank:") else Path(name)
    remedy = "give a name such as en_core_web_sm or blank:en, or a folder that holds config.cfg"
    if OFFICIAL.fullmatch(name) and not installed:
        source = fetch_model(name, f"{spacy.util.get_minor_version(spacy.about.__version__)}.0")
        remedy = f"if the copy is damaged, delete {source}"
    try:
        return spacy.load(source)
    except Exception as error:  # Loading runs the pipeline's own code, which may raise anything.
        reason = str(error).strip().partition("\n")[0]
        if "[E002]" in reason and "transformer'" in reason:
            remedy = "install syntaxre with its trf extra"
        raise InputError(f"cannot load the spaCy pipeline {name!r}; {remedy}\n{reason}") from error


def assigning(nlp: Language, attribute: str) -> list[str]:
    """The active components that say they set ``attribute``, such as ``"token.dep"``."""
    return [
        name
        for name, component in nlp.pipeline
        if attribute in nlp.get_pipe_meta(name).assigns
        or (attribute == "doc.ents" and getattr(component, "annotate_ents", False))  # SpanRuler
    ]


def unwanted(nlp: Language, *, entities: bool) -> list[str]:
    """The components whose work is not needed, and those that would merge or split words."""
    names = [name for name in nlp.pipe_names if nlp.get_pipe_meta(name).retokenizes]
    if not entities:  # Otherwise the lemmatizer stays too, as rules for entities may match lemmas.
        needless = assigning(nlp, "doc.ents") + assigning(nlp, "token.lemma")
        needed = assigning(nlp, "token.dep") + assigning(nlp, "token.pos")
        names += [name for name in needless if name not in needed]
    return names


def fingerprint_files(folder: Path) -> str:
    """A digest of a saved pipeline. A loaded transformer serialises differently in each run."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    return _digest(path.read_bytes() for path in files)


def fingerprint_state(nlp: Language) -> str:
    """A digest of a pipeline's settings and weights as they are now."""
    # The strings grow with use, and the tokenizer's work is part of each cache key.
    parts = [nlp.config.to_str().encode(), nlp.vocab.to_bytes(exclude=["strings"])]
    stateful = [component for _, component in nlp.pipeline if hasattr(component, "to_bytes")]
    return _digest(parts + [component.to_bytes(exclude=["vocab"]) for component in stateful])


def _digest(parts: Iterable[bytes]) -> str:
    import spacy

    digest = hashlib.sha256(spacy.about.__version__.encode())
    for part in parts:
        digest.update(part)
    return digest.hexdigest()
