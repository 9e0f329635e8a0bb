"""Model folders on the Hugging Face Hub."""

import os
import re
from pathlib import Path

import huggingface_hub as hub

from syntaxre.errors import InputError
from syntaxre.storage.model_folder import FILES

_NAME = re.compile(r"(\w[\w.-]*/\w[\w.-]*)(?:@(.+))?")


def is_hub_name(name: str | os.PathLike[str]) -> bool:
    """Whether ``name`` is ``owner/model`` or ``owner/model@revision``, and no path of this disk."""
    return isinstance(name, str) and bool(_NAME.fullmatch(name)) and not Path(name).exists()


def model_folder(name: str | os.PathLike[str]) -> Path:
    """The folder itself, or for a Hub name its copy in the Hub's cache."""
    if not is_hub_name(name):
        return Path(name)
    repository, _, revision = os.fspath(name).partition("@")
    try:
        return Path(
            hub.snapshot_download(repository, revision=revision or None, allow_patterns=[*FILES])
        )
    except Exception as error:  # a bad name, or any fault of its HTTP library
        raise InputError(
            f"is not a folder, and could not be fetched from the Hub ({_reason(error)}); "
            "check the name and the network, and for a private model log in with hf auth login",
            os.fspath(name),
        ) from error


def push_folder(folder: Path, repository: str, private: bool, token: str | None) -> str:
    """Upload a model folder in one commit. Returns the repository's address."""
    api = hub.HfApi(token=token)
    try:
        url = api.create_repo(repository, private=private, exist_ok=True)
        exposed = private and not api.repo_info(url.repo_id).private
        if not exposed:
            api.upload_folder(repo_id=url.repo_id, folder_path=folder, allow_patterns=[*FILES])
    except Exception as error:
        raise InputError(
            f"the upload to the Hub failed ({_reason(error)}); check the name, and log in with "
            "hf auth login",
            repository,
        ) from error
    if exposed:
        problem = "is public, so nothing was uploaded; make it private, or pass private=False"
        raise InputError(problem, repository)
    return str(url)


def _reason(error: Exception) -> str:
    return f"{' '.join(str(error).split()):.200}"
