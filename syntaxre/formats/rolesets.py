"""PropBank's frame files, which say what each sense's roles mean."""

import os
import re
import warnings
from dataclasses import replace
from pathlib import Path

from syntaxre.errors import InputError, InputWarning
from syntaxre.formats.files import open_file
from syntaxre.formats.report import Report
from syntaxre.formats.xml_elements import elements, opens_with
from syntaxre.text.annotations import Frame
from syntaxre.text.document import Document

_NUMBERED = re.compile(r"(?i)(?:[CR]-)?A(?:RG)?(\d|A)(?:-\w+)?")


class Rolesets:
    """Gives frames the descriptions of their roles, such as ``operator`` for ARG0 of ``run.01``.

    Args:
        folder: The folder ``frames`` of the propbank-frames repository, or one that holds it.
            Reading it needs the extra ``xml``.

    Attributes:
        roles: By sense, the description of each role's number.

    Examples:
        >>> frame = Frame(1, [Span(0, 1, "ARG0")], sense="run.01")
        >>> document = Document(["Mia", "runs"], frames=[frame])
        >>> dict(Rolesets("frames")(document).frames[0].descriptions)
        {'ARG0': 'operator'}
    """

    def __init__(self, folder: str | os.PathLike[str]) -> None:
        self.roles: dict[str, dict[str, str]] = {}
        paths = Path(folder).rglob("*") if Path(folder).is_dir() else [Path(folder)]
        faults = []
        for path in sorted(path for path in paths if path.suffix.lower() == ".xml"):
            try:
                self.roles |= _rolesets_in(path)
            except InputError as error:  # PropBank's own repository has a few
                faults.append(error)
        if faults and not self.roles:
            raise faults[0]
        for fault in faults:
            warnings.warn(f"{fault}. Its senses get no descriptions", InputWarning, stacklevel=2)
        if not self.roles:
            problem = "holds no frame files; give the folder frames of propbank-frames"
            raise InputError(problem, os.fspath(folder))

    def __call__(self, document: Document) -> Document:
        """The document, with ``descriptions`` for the numbered roles of each known sense."""
        return document.replace(frames=[*map(self._described, document.frames)])

    def _described(self, frame: Frame) -> Frame:
        known = self.roles.get(frame.sense or "", {})
        numbers = {
            str(span.label): _NUMBERED.fullmatch(str(span.label)) for span in frame.arguments
        }
        found = {role: match and known.get(match[1].upper()) for role, match in numbers.items()}
        return replace(frame, descriptions=[(role, text) for role, text in found.items() if text])


def _rolesets_in(path: Path) -> dict[str, dict[str, str]]:
    with open_file(path, Report()) as file:
        framesets = elements(file, "frameset") if opens_with(file, "<frameset") else ()
        return {
            roleset.get("id", "").strip(): {
                role.get("n", "").strip().upper(): " ".join(role.get("descr", "").split())
                for role in roleset.iter("role")
            }
            for frameset in framesets
            for roleset in frameset.iter("roleset")
        }
