"""Which files of a folder make up its corpus."""

import re
from pathlib import Path

from syntaxre.errors import InputError
from syntaxre.formats.readers import READERS
from syntaxre.formats.report import Report

_NO_DATA = re.compile(
    r"(?i)(readme|licen[cs]e|copying)(\..*)?|thumbs\.db|typesystem\.xml|.*~|~\$.*"
    r"|.*\.(conf|config\.xml|dep|dtd|ini|lock|progress)"
)
_NO_TEXT = (".css", ".gif", ".ico", ".jpeg", ".jpg", ".js", ".png", ".svg", ".webp")
# Releases keep these files among others that serve them; the first kind that occurs is read.
_MAIN_FILES = {
    ".ann": ("brat",),
    "gold_conll": ("conll2012", "propbank"),
    "_conll": ("conll2012", "propbank"),
    "_skel": ("conll2012", "propbank"),
    ".conllu": ("conllu", "up"),
}


def corpus_files(folder: Path, format: str | None, report: Report) -> list[Path]:
    """The data files in and below ``folder``, sorted."""
    files = [
        path
        for path in sorted(folder.rglob("*"))
        if path.is_file()
        and not _NO_DATA.fullmatch(path.name)
        and not any(part.startswith((".", "__MACOSX")) for part in path.relative_to(folder).parts)
    ]
    for path in (path for path in files if path.suffix.lower() in _NO_TEXT):
        report.note("a picture, style sheet or script was left out", str(path))
    files = [path for path in files if path.suffix.lower() not in _NO_TEXT]
    if format in ("text", "plain", "document"):
        files = [path for path in files if path.suffix.lower() not in (".ann", ".meta")]
    for name, reader in READERS.items():
        if hasattr(reader, "served") and format in (None, name):
            parts = {part for path in files for part in reader.served(path)}
            files = [path for path in files if path not in parts]
    if not files:
        raise InputError("the folder holds no data files; check the path", str(folder))
    for ending, formats in _MAIN_FILES.items():
        main = [path for path in files if path.name.lower().removesuffix(".gz").endswith(ending)]
        if main and format in (None, *formats):
            served = {path.with_suffix("") for path in main}
            for path in files:
                if path.with_suffix("") not in served:
                    report.note(
                        f"a file with no *{ending} file of its name was left out", str(path)
                    )
            return main
    return files
