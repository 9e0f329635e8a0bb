"""A task to a model folder or a checkpoint, and back: plain data and tensors, with no pickle."""

import json
import os
import warnings
from contextlib import nullcontext
from functools import partial
from inspect import Parameter, signature
from pathlib import Path
from tempfile import TemporaryDirectory
from typing import Any, ClassVar, Self

import torch
from safetensors import SafetensorError
from safetensors.torch import load_model, save_model

from syntaxre import __version__
from syntaxre.data.either_lightning import LightningModule
from syntaxre.encoders.base import Encoder
from syntaxre.encoders.description import describe_encoder, rebuild_encoder
from syntaxre.encoders.rebuilding import sized_by_its_weights
from syntaxre.errors import InputError, InputWarning
from syntaxre.files import current_file, replacing_files
from syntaxre.overriding import is_built_in
from syntaxre.storage import hub
from syntaxre.storage import model_folder as files
from syntaxre.storage.model_card import write_card
from syntaxre.tasks.arguments import arguments_of, check_type, construct, fixed_argument, make_plain
from syntaxre.text.annotations import Json

_TRAINING_ONLY = "auxiliaries"
# In a folder that does not list a subclass's arguments, these can only be a subclass's.
_NEWER_THAN_OWN_ARGUMENTS = (
    "auxiliaries",
    "features",
    "threshold",
    "context",
    "spans",
    "max_width",
    "nested",
)


class StoredTask(LightningModule):
    """The part of `Task` that is saved and loaded."""

    name: ClassVar[str]
    monitor: ClassVar[str] = "f1"
    encoder: Encoder
    metric: Any
    _given: dict[str, Json] = {}  # noqa: RUF012 (it is replaced, and never changed)
    provenance: dict[str, Json]
    reports: dict[str, dict[str, Json]]

    def save_pretrained(self, folder: str | os.PathLike[str], *, overwrite: bool = False) -> None:
        """Write a model folder, whole or not at all. Of several processes, only the first does."""
        if self.global_rank == 0:
            self._save(Path(folder), overwrite)

    def push_to_hub(self, repo_id: str, *, private: bool = True, token: str | None = None) -> str:
        """Upload the model folder to the Hugging Face Hub, and return its address.

        Args:
            repo_id: Such as ``owner/model``. It is created if need be.
            private: Whether a new repository is hidden from others.
            token: By default that of ``hf auth login``.
        """
        with TemporaryDirectory() as folder:
            self._save(Path(folder), overwrite=False)
            return hub.push_folder(Path(folder), repo_id, private, token)

    @classmethod
    def from_pretrained(cls, folder: str | os.PathLike[str], **arguments: Any) -> Self:
        """A model folder or Hub name as this class. ``arguments`` replace saved ones.

        Modules that a subclass adds, and that the folder lacks, start untrained.
        """
        path = hub.model_folder(folder)
        config = files.read_config(path)
        if config["task"] not in [vars(base).get("name") for base in cls.__mro__]:
            problem = f"holds a {config['task']} model; open it with syntaxre.load"
            raise InputError(problem, str(path))
        if "export" in config:
            raise InputError("holds an export, and no task; open it with syntaxre.load", str(path))
        files.check_weights(path, config)
        description = {**config["encoder"], "tokenizer": {"json": files.read_tokenizer(path)}}
        with sized_by_its_weights(path):
            encoder = rebuild_encoder(description, arguments.pop("encoder", None))
        saved = cls._saved_arguments(config, path)
        with sized_by_its_weights(path) if is_built_in(cls) and not arguments else nullcontext():
            task = construct(partial(cls, encoder), saved, arguments)
        task._load_weights(path)
        task.provenance, task.reports = config["provenance"], config.get("scores", {})
        return task.eval()

    @classmethod
    def load_from_checkpoint(cls, checkpoint_path: Any, *args: Any, **options: Any) -> Self:
        try:
            return super().load_from_checkpoint(checkpoint_path, *args, **options)
        except TypeError as error:
            if fixed_argument(error) is None:
                raise
        # Lightning passes every saved argument, even those that a subclass sets itself.
        options.pop("weights_only", None)
        place, strict = options.pop("map_location", "cpu"), options.pop("strict", True)
        checkpoint = torch.load(checkpoint_path, place, weights_only=True)
        task = construct(cls, checkpoint["hyper_parameters"], options)
        task.on_load_checkpoint(checkpoint)
        task.load_state_dict(checkpoint["state_dict"], strict)
        return task.to(next(iter(checkpoint["state_dict"].values())).device)

    def on_save_checkpoint(self, checkpoint: dict[str, Json]) -> None:
        encoder = describe_encoder(self.encoder)
        checkpoint["syntaxre"] = {**self._header(), "encoder": encoder}
        # Not among the hparams themselves, or loggers would record the whole tokenizer.
        checkpoint["hyper_parameters"] = {**self.hparams, "encoder": encoder}

    def on_load_checkpoint(self, checkpoint: dict[str, Json]) -> None:
        files.check_format(checkpoint.get("syntaxre"), "the checkpoint")
        rebuild_encoder(checkpoint["syntaxre"]["encoder"], self.encoder)
        self.provenance = checkpoint["syntaxre"]["provenance"]
        if not getattr(self, _TRAINING_ONLY):
            weights = checkpoint["state_dict"]
            for key in [key for key in weights if _module_of(key) == _TRAINING_ONLY]:
                del weights[key]

    @classmethod
    def _built_in_arguments(cls) -> dict[str, Parameter]:
        return arguments_of(next(base for base in cls.__mro__ if is_built_in(base)))

    @classmethod
    def _saved_arguments(cls, config: dict[str, Json], folder: Path) -> dict[str, Json]:
        """Those that this class takes. What a subclass added means nothing to its base."""
        saved, known, ours = config["arguments"], arguments_of(cls), cls._built_in_arguments()
        where = str(folder / files.CONFIG)
        theirs = config.get("own_arguments", _NEWER_THAN_OWN_ARGUMENTS)
        if is_built_in(cls):
            saved = {name: value for name, value in saved.items() if name not in theirs}
        for name in saved.keys() & ours.keys() if is_built_in(cls) else ():
            try:
                check_type(name, saved[name], ours[name].annotation, strict=False)
            except InputError as error:
                raise files.damaged(Path(where), error) from None
        if not is_built_in(cls) and _takes_any(cls):  # its **options may hold some of its own
            return saved
        if unknown := sorted(saved.keys() - {*known, *ours, *config.get("own_arguments", ())}):
            problem = f"has the argument {unknown[0]!r}, which {cls.__name__} does not take"
            if "own_arguments" in config:
                raise InputError(f"{problem}; upgrade syntaxre, or mend the file", where)
            warnings.warn(f"{where}: {problem}; it is left out", InputWarning, stacklevel=3)
        return {name: value for name, value in saved.items() if name in known}

    def _note_given(self, **arguments: Json) -> None:
        """What reached our own constructor under names that are newer than the first release."""
        make_plain(arguments)
        self._given = self._given | arguments

    def _predicts_as_its_base(self) -> bool:
        raise NotImplementedError

    def _header(self) -> dict[str, Json]:
        return {
            "format": files.FORMAT,
            "syntaxre": __version__,
            "task": self.name,
            "subclass": None if self._predicts_as_its_base() else type(self).__qualname__,
            "provenance": self.provenance,
            "scores": self.reports,
        }

    def _config(self) -> tuple[dict[str, Json], str]:
        """The folder's JSON, and that of its tokenizer."""
        encoder = describe_encoder(self.encoder)
        tokenizer = encoder.pop("tokenizer")["json"]
        config = {**self._header(), "arguments": dict(self.hparams), "encoder": encoder}
        own = self.hparams.keys() - self._built_in_arguments().keys()
        # A subclass may mean something else by a name that we took after it was written.
        own |= {name for name, ours in self._given.items() if self.hparams.get(name, ours) != ours}
        if self.hparams.get("threshold") == getattr(self, "decision_threshold", None):
            own.discard("threshold")  # it was set or chosen since
        config["own_arguments"] = sorted(own)
        return config, tokenizer

    def _save(self, folder: Path, overwrite: bool) -> None:
        if not overwrite:
            files.check_free(folder, "pass overwrite=True")
        config, tokenizer = self._config()
        kept = _Weights({k: v for k, v in self.state_dict().items() if _is_saved(k)})
        with replacing_files(folder) as staging:
            (staging / files.TOKENIZER).write_text(tokenizer, encoding="utf-8")
            write_card(staging, config)
            save_model(kept, os.fspath(weights := staging / files.WEIGHTS))
            weights.chmod((staging / files.CARD).stat().st_mode)  # safetensors writes 0600
            config["sha256"] = files.checksum(weights)
            (staging / files.CONFIG).write_text(json.dumps(config, indent=1) + "\n", "utf-8")

    def _load_weights(self, folder: Path) -> None:
        misfit = "the weights do not fit the model; load with the class and the encoder of training"
        try:
            missing, unused = load_model(self, current_file(folder, files.WEIGHTS), strict=False)
        except (OSError, SafetensorError) as error:
            raise files.damaged(folder / files.WEIGHTS, error) from error
        except RuntimeError as error:
            reason = " ".join(str(error).split())
            raise InputError(f"{misfit} ({reason:.300})", str(folder)) from error
        if not all(weights.isfinite().all() for weights in self.parameters()):
            raise files.damaged(folder / files.WEIGHTS, "some weights are not finite")
        # A module that only a subclass has may be absent from the folder, or from this class.
        loaded = {_module_of(key) for key in self.state_dict().keys() - {*missing}}
        new = {*map(_module_of, filter(_is_saved, missing))}
        stray = [key for key in unused if hasattr(self, _module_of(key))]
        stray += [name for name in new if name in loaded or is_built_in(type(self))]
        if stray:
            raise InputError(f"{misfit} (they differ in {min(stray)})", str(folder))
        if new:
            message = f"{folder} has no weights for {', '.join(sorted(new))}; train before use"
            warnings.warn(message, InputWarning, stacklevel=3)


class _Weights(torch.nn.Module):
    """Chosen tensors in the form that safetensors takes, which then sees to the tied ones."""

    def __init__(self, tensors: dict[str, torch.Tensor]) -> None:
        super().__init__()
        self.register_state_dict_post_hook(lambda _, state, *__: state.update(tensors))


def _takes_any(cls: type) -> bool:
    return any(p.kind is p.VAR_KEYWORD for p in signature(cls.__init__).parameters.values())  # type: ignore[misc]


def _module_of(key: str) -> str:
    return key.partition(".")[0]


def _is_saved(key: str) -> bool:
    return _module_of(key) != _TRAINING_ONLY
