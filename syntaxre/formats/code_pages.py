"""Whether the lines of a file that are not UTF-8 are Windows-1252, as a Western Excel saves."""

import re

NOT_UTF8 = re.compile("[\udc80-\udcff]")
BAD_ENCODING = "this is neither Unicode nor Windows-1252; save it as UTF-8 (in Excel, CSV UTF-8)"
_COMMON = [*(f"cp{n}" for n in (*range(1250, 1259), 932, 949)), "big5", "gb18030", "koi8-r"]
_ENOUGH = 4096  # bytes to judge by
_NEARLY = 0.4  # of the best score, as a lone Western name may fit another page better


class CodePage:
    """Other code pages are named and not read, as a few lines cannot tell them apart safely."""

    def __init__(self, sample: bytes) -> None:
        self._sample = sample
        self._evidence = b""
        self._other: str | None = None

    def problem_with(self, line: bytes) -> str | None:
        if len(self._evidence) < _ENOUGH:
            lines = [line] if self._evidence else [*self._sample.splitlines(keepends=True), line]
            self._evidence += b"".join(map(_telling_part, lines))
            self._other = _other_page(self._evidence)
        if self._other:
            return f"{BAD_ENCODING}. It seems to be {self._other}"
        return BAD_ENCODING if "\ufffd" in line.decode("cp1252", "replace") else None


def _telling_part(line: bytes) -> bytes:
    if not (first := NOT_UTF8.search(line.decode(errors="surrogateescape"))):
        return b""
    return line[max(first.start() - _ENOUGH // 2, 0) :][:_ENOUGH]


def _other_page(data: bytes) -> str | None:
    import chardet

    guesses = chardet.detect_all(data, ignore_threshold=True, include_encodings=_COMMON)
    least = _NEARLY * guesses[0]["confidence"]
    likely = [guess["encoding"] or "cp1252" for guess in guesses if guess["confidence"] >= least]
    readings = {data.decode(name, "replace") for name in likely}
    return None if data.decode("cp1252", "replace") in readings else likely[0]
