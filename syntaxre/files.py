"""Writing files so that a kill or a full disk leaves the last good ones whole."""

import os
import shutil
import tempfile
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from uuid import uuid4

from filelock import FileLock, Timeout
from safetensors import SafetensorError

from syntaxre.errors import InputError

_OURS = ".syntaxre-"  # starts the name of what we remove, so that it is no file of the user's
_WRITING, _WRITTEN = f"{_OURS}writing", ".written"


@contextmanager
def replacing_files(folder: Path) -> Iterator[Path]:
    """A place to write files, which then replace their namesakes in ``folder``: all or none.

    One rename commits them. If the process dies while they move in, `current_file` finds them.
    """
    staging = folder / _WRITING
    # torch.save reports a full disk as a RuntimeError.
    with _explained(folder, SafetensorError, RuntimeError):
        folder.mkdir(parents=True, exist_ok=True)
        _move_in(folder)
        shutil.rmtree(staging, ignore_errors=True)
        staging.mkdir(0o700)
        try:
            yield staging
            for path in staging.iterdir():
                _flush(path)
                _keep_mode(folder / path.name, path)
            staging.rename(folder / _WRITTEN)
        finally:
            shutil.rmtree(staging, ignore_errors=True)
        _move_in(folder)


@contextmanager
def replacing_file(path: Path) -> Iterator[Path]:
    """A place to write one file, which then replaces ``path``, even while others write it too."""
    if path.exists() and not path.is_file():  # a device or a pipe cannot be replaced
        with _explained(path):
            yield path
        return
    final = path.resolve()  # a link must go on pointing at the file
    draft = final.with_name(f".{uuid4().hex}.partial")
    with _explained(path):
        final.parent.mkdir(parents=True, exist_ok=True)
        try:
            if final.exists():  # private before it holds anything
                draft.touch(0o600)
            yield draft
            _flush(draft)
            _keep_mode(final, draft)
            draft.replace(final)
        finally:
            draft.unlink(missing_ok=True)


@contextmanager
def new_folder(folder: Path) -> Iterator[Path]:
    """A place to write files, which then appears whole as ``folder``. That must hold nothing."""
    final = folder.resolve()
    draft = final.with_name(f"{_OURS}{final.name}.partial")  # the next try clears what a kill left
    with claiming_output(final), _explained(folder):
        if final.exists() and (any(final.iterdir()) or final == Path.cwd() or final.is_mount()):
            with replacing_files(folder) as staging:  # such a folder cannot itself be replaced
                yield staging
            return
        shutil.rmtree(draft, ignore_errors=True)
        draft.mkdir()
        try:
            yield draft
            if final.exists():
                _keep_mode(final, draft)
                final.rmdir()
            draft.rename(final)
        finally:
            shutil.rmtree(draft, ignore_errors=True)


def replace_file(path: Path, text: str) -> None:
    """Write a text file, whole or not at all."""
    with replacing_file(path) as draft:
        draft.write_text(text, encoding="utf-8", errors="backslashreplace")


def lock(path: Path) -> FileLock:
    """A lock between processes, which ends with the process that holds it."""
    path.parent.mkdir(parents=True, exist_ok=True)
    return FileLock(path)


class TakenError(InputError):
    """Another living process holds the claim."""


@contextmanager
def claiming(path: Path, problem: str, where: Path) -> Iterator[None]:
    """Hold the lock of this name and then remove it, or raise ``problem`` without waiting."""
    path = path.with_name(f"{_OURS}{path.name}")
    claim = lock(path)
    try:
        claim.acquire(blocking=False)
    except Timeout:
        raise TakenError(problem, str(where)) from None
    try:
        yield
    finally:
        with suppress(OSError):
            path.unlink()
        claim.release()


@contextmanager
def claiming_output(path: Path) -> Iterator[None]:
    """Refuse a file that another job is writing."""
    if path.exists() and not (path.is_file() or path.is_dir()):  # a device or a pipe
        yield
        return
    with ExitStack() as stack:
        with _explained(path):
            busy = "another run is writing it; wait for that, or stop it"
            stack.enter_context(claiming(Path(f"{path.resolve()}.lock"), busy, path))
        yield


def current_file(folder: Path, name: str) -> Path:
    """The file that was last committed under ``name``."""
    waiting = folder / _WRITTEN / name
    return waiting if waiting.exists() else folder / name


def check_room(folder: Path, size: int = 0) -> None:
    """Raise unless ``folder`` can be made and written to, and has ``size`` bytes free."""
    with _explained(folder):
        existing = next(path for path in (folder, *folder.absolute().parents) if path.exists())
        with tempfile.TemporaryFile(dir=existing):
            free = shutil.disk_usage(existing).free
    if free < size:
        raise InputError(
            f"the model and its checkpoints need {size / 1e6:,.0f} MB, and {free / 1e6:,.0f} MB "
            "are free; make room, or choose another folder",
            str(folder),
        )


def _move_in(folder: Path) -> None:
    if (written := folder / _WRITTEN).exists():
        for path in written.iterdir():
            path.replace(folder / path.name)
        written.rmdir()


def _keep_mode(old: Path, new: Path) -> None:
    if old.exists():
        shutil.copymode(old, new)


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def _explained(place: Path, *faults: type[Exception]) -> Iterator[None]:
    faults += (OSError,)
    try:
        yield
    except faults as error:
        reason = getattr(error, "strerror", None) or error
        raise InputError(
            f"cannot write here ({reason}); make room, or choose another place", str(place)
        ) from error
