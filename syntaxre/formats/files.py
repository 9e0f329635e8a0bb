"""Bytes to numbered lines: the one place that knows compression, encodings and line ends."""

import gzip
import io
import json
import re
import sys
import zipfile
import zlib
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from functools import cached_property
from itertools import chain
from pathlib import Path
from typing import BinaryIO, NamedTuple

from syntaxre import limits
from syntaxre.errors import InputError
from syntaxre.formats.code_pages import BAD_ENCODING, NOT_UTF8, CodePage
from syntaxre.formats.report import Report

_PIECE = 2**20
_HEAD_LINES = 200
_SAMPLE = 4096
_NOT_TEXT = {
    rb"PK\x03\x04": "a zip archive; unpack it, or if it is a spreadsheet, save the sheet as CSV",
    rb"(?s).{257}ustar[ \0]|BZh\d1AY|\xfd7zXZ|\x28\xb5\x2f\xfd": "an archive; unpack it first",
    rb"(?s)ARROW1\0|\xff{4}.{3}\0": "Arrow data; pass the loaded dataset, or save it as Parquet",
    rb"%PDF-|\{\\rtf|PAR1\x15|\xd0\xcf\x11\xe0": "not text; export it as text, CSV or JSON lines",
}


class Line(NamedTuple):
    number: int
    text: str


class File:
    """An open input that is read once. Looking at its `head` uses none of it up."""

    def __init__(
        self, stream: io.BufferedReader, name: str, path: Path | None, report: Report
    ) -> None:
        self.stream = stream
        self.name = name
        self.path = path
        self.report = report
        self.within: Path | None = None  # its path among the inputs, unless it is the only one
        self.sample = stream.peek(_SAMPLE)[:_SAMPLE]
        self.magic = self.sample[:512]
        self._code_page = CodePage(self.sample)
        self.is_pipe = not stream.seekable()
        self._first_lines = stream.peek().count(b"\n") if self.is_pipe else 0
        self._faults: dict[int, str] = {}
        self._seen: list[Line] = []
        self._unseen = self._decoded()

    @property
    def suffix(self) -> str:
        return suffix_of(self.name)

    @property
    def id(self) -> str:
        """The id of a document that is the whole file."""
        return (self.within or Path(Path(self.name).name)).as_posix()

    @property
    def stem(self) -> str | None:
        """The same for annotation. Gold has no folders in its ids, as runs know it by them."""
        if self.path is None:
            return None
        path = Path(self.id).with_suffix("")
        return path.name if self.report.as_gold else path.as_posix()

    def line_id(self, number: int) -> str:
        return f"{self.id}:{number}" if self.within else str(number)

    def at(self, number: int) -> str:
        return f"{self.name}:{number}"

    @cached_property
    def opening(self) -> str:
        """The first line that is not blank. Unlike `head`, it does not wait on a slow pipe."""
        return next((piece.text.strip() for piece in self._peek() if piece.text.strip()), "")

    @cached_property
    def head(self) -> list[str]:
        """The first lines that are not blank, enough to tell the format."""
        return self.first(_HEAD_LINES)

    def first(self, count: int, until: int | None = None) -> list[str]:
        """``count`` lines that are not blank, or fewer if line ``until`` comes before."""
        head, size, faults = [], 0, []
        for number, text in self._peek():
            if text.strip():
                head.append(text.rstrip("\r\n"))
                faults += [number] if number in self._faults else []
            size += len(text)
            if len(head) == count or size > _PIECE or (head and until and number >= until):
                break
        if 2 * len(faults) > len(head):
            raise InputError(self._faults[faults[0]], self.at(faults[0]))
        return head

    def arrived(self) -> list[str]:
        """As much of the `head` as a pipe gave at once, and at least one line."""
        return self.first(_HEAD_LINES, max(self._first_lines, 1))

    def seekable(self) -> BinaryIO:
        """The bytes, for a library that jumps about in them."""
        if not self.is_pipe and not isinstance(self.stream.raw, gzip.GzipFile):
            return self.stream
        copy = io.BytesIO()
        with _readable(self.name):
            while data := self.stream.read(_PIECE):
                check_unpacked(copy.tell() + copy.write(data), self.name)
        copy.seek(0)
        return copy

    def zipped(self) -> BinaryIO:
        """The bytes of a zip archive, for a library that unpacks it."""
        stream = self.seekable()
        with zipfile.ZipFile(stream) as archive:
            check_unpacked(sum(part.file_size for part in archive.infolist()), self.name)
        return stream

    def pieces(self) -> Iterator[Line]:
        """The lines with their ends; a very long one comes in several pieces."""
        for piece in chain(self._seen, self._unseen):
            if piece.number in self._faults:
                raise InputError(self._faults[piece.number], self.at(piece.number))
            yield piece

    def lines(self, *, ends: bool = False) -> Iterator[Line]:
        """The lines. One that is too long or no text is a fault, and a gap in their numbers."""
        parts: list[str] = []
        size = number = skipped = 0
        for number, text in chain(self._seen, self._unseen):
            problem = self._faults.pop(number, None)
            if number == skipped:
                continue
            parts.append(text)
            size += len(text.encode())
            if problem or size > limits.LINE_BYTES:
                parts, size, skipped = [], 0, number
                with self.report.guard(self.at(number)):
                    raise InputError(problem or _too_large("line"))
            elif text.endswith(("\n", "\r")):
                yield Line(number, "".join(parts).rstrip("" if ends else "\r\n"))
                parts, size = [], 0
        if parts:
            yield Line(number, "".join(parts))

    def text(self) -> str:
        """The whole file, with its line ends as they are."""
        parts, size = [], 0
        for number, text in self.pieces():
            parts.append(text)
            size += len(text.encode())
            check_size(size, "document", self.at(number))
        return "".join(parts)

    def _peek(self) -> Iterator[Line]:
        yield from self._seen
        for piece in self._unseen:
            self._seen.append(piece)
            yield piece
            if len(self._seen) > _PIECE:
                raise InputError("it opens with a million blank lines; remove them", self.name)

    def _decoded(self) -> Iterator[Line]:
        for signature, remedy in _NOT_TEXT.items():
            if re.match(signature, self.magic):
                raise InputError(f"this is {remedy}", self.name)
        encoding = json.detect_encoding(self.magic)  # any form of Unicode
        errors = "surrogateescape" if encoding.startswith("utf-8") else "strict"
        decoder = io.TextIOWrapper(self.stream, encoding, errors, newline="")
        number, last, blank = 1, "\n", 0
        with _readable(self.name), decoder:
            while text := decoder.readline(_PIECE):
                blank = blank + len(text) if text.isspace() else 0
                check_size(blank, "white space", self.at(number))
                # CR CR LF is one line end that was converted twice.
                if not (last == "\r" and text in ("\n", "\r\n")):
                    text = self._legible(text.lstrip("\ufeff") if last in "\r\n" else text, number)
                    yield Line(number, text)
                    number += text.endswith(("\n", "\r"))
                last = text[-1:]

    def _legible(self, text: str, number: int) -> str:
        """The line as text, if it is in Unicode or in the code page of a Western Excel."""
        if "\0" in text:
            self._faults[number] = "binary data is no text; save the file as UTF-8"
            return text.encode(errors="replace").decode()
        if not text.isascii() and NOT_UTF8.search(text):
            data = text.encode(errors="surrogateescape")
            if problem := self._code_page.problem_with(data):
                self._faults[number] = problem
                return text.encode(errors="replace").decode()
            self.report.note("a line is not UTF-8 and was read as Windows-1252", self.at(number))
            text = data.decode("cp1252")
        return text.removesuffix("\x1a")  # the end-of-file mark of DOS


@contextmanager
def open_file(path: Path | None, report: Report) -> Iterator[File]:
    """Open ``path``, or standard input for None. Compression is told by content."""
    name = "<stdin>" if path is None else str(path)
    with ExitStack() as stack:
        with _readable(name):
            stream: io.BufferedReader
            stream = io.BufferedReader(_Stdin()) if path is None else path.open("rb")
            stack.enter_context(stream)
            if stream.peek(2).startswith(b"\x1f\x8b"):
                stream = stack.enter_context(io.BufferedReader(gzip.GzipFile(fileobj=stream)))
            file = File(stream, name, path, report)
        yield file


def suffix_of(name: str) -> str:
    """The extension in lower case, looking through ``.gz``."""
    return Path(name.lower().removesuffix(".gz")).suffix


def check_size(size: int, what: str, where: str | None) -> None:
    if size > limits.LINE_BYTES:
        raise InputError(_too_large(what), where)


def check_unpacked(size: int, where: str) -> None:
    if size > limits.UNPACKED_BYTES:
        raise InputError(
            f"unpacked, this is over the limit of {limits.UNPACKED_BYTES:,} bytes; split it, or "
            "raise syntaxre.limits.UNPACKED_BYTES",
            where,
        )


@contextmanager
def explained(kind: str, remedy: str) -> Iterator[None]:
    """Make a fault of the input out of whatever a library raises as it reads one."""
    try:
        yield
    except InputError:
        raise
    except Exception as error:
        raise InputError(f"this {kind} cannot be read ({error!s:.80}); {remedy}") from None


def _too_large(what: str) -> str:
    return (
        f"the {what} is over the limit of {limits.LINE_BYTES:,} bytes; split it, or raise "
        "syntaxre.limits.LINE_BYTES"
    )


class _Stdin(io.RawIOBase):
    """Standard input as bytes, which stays open when this is closed."""

    def readable(self) -> bool:
        return True

    def readinto(self, buffer: memoryview) -> int:  # type: ignore[override]
        if hasattr(sys.stdin, "buffer"):
            data = sys.stdin.buffer.read1(len(buffer))  # type: ignore[union-attr]
        else:
            data = sys.stdin.read(len(buffer) // 4).encode()
        buffer[: len(data)] = data
        return len(data)


@contextmanager
def _readable(where: str) -> Iterator[None]:
    try:
        yield
    except FileNotFoundError:
        raise InputError("no such file or folder; check the path", where) from None
    except UnicodeError:
        raise InputError(BAD_ENCODING, where) from None
    except (EOFError, gzip.BadGzipFile, zlib.error):
        raise InputError("the gzip data is damaged or cut short; fetch it again", where) from None
    except OSError as error:
        raise InputError(f"cannot be read: {error.strerror}; check the path", where) from None
