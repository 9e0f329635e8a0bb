"""What the line breaks of plain text mean: the end of a heading or an item, or only wrapping."""

import re
from collections.abc import Iterator, Sequence
from itertools import accumulate, pairwise

_HEADING = re.compile(r"#{1,6}\s")
_ITEM = re.compile(r"[-*+]\s|\(?(\d{1,2}[.)]|[a-z]\)|[ivx]{2,4}\))\s+[^\sa-z]")
_BULLET = re.compile(r"(?<!\S)[\u2022\u2023\u25aa\u25cf\u25e6\uf0b7]")
_STOP = re.compile(r"[.!?][\"')\]\u2019\u201d]*(?!\S)")
_END = re.compile(rf"(?<![.A-Z]){_STOP.pattern}(?! [a-z])")  # of a sentence, most likely
_WIDTHS = range(30, 135)  # at which prose is wrapped
_FULL = 0.7  # the share of the width that a wrapped line reaches, at least, with the next word
_NEAR = 3  # lines on each side, which tell the width


def block_starts(text: str) -> Iterator[int]:
    """The characters at which a paragraph, a heading, or an item of a list starts."""
    yield from (match.start() for match in _BULLET.finditer(text))
    ended = text.splitlines(keepends=True)
    lines = [line.strip() for line in ended]
    for number, place in enumerate(accumulate(map(len, ended[:-1])), 1):
        line, following = lines[number - 1 : number + 1]
        width = max(map(len, lines[max(number - _NEAR, 0) : number + _NEAR]))
        if following and (not line or _ends_block(line, following, width)):
            yield place


def is_wrapped(lines: Sequence[str]) -> bool:
    """Whether these lines, none of them blank, are prose that was broken at some width."""
    lines = [line.strip() for line in lines]
    width = sorted(map(len, lines))[len(lines) * 9 // 10] if lines else 0
    continuing = [
        following
        for line, following in pairwise(lines)
        if _is_full(line, following, width) and not _STOP.search(line.split()[-1])
    ]
    # Titles and queries may be of one length too, but have hardly a stop.
    stops = len(_END.findall("\n".join(lines)))
    if width not in _WIDTHS or 8 * stops <= len(lines):
        return False
    in_lower_case = sum(line[0].islower() for line in continuing) * (not lines[0].islower())
    return len(continuing) > max(len(lines) / 2, 1) or in_lower_case > len(lines) / 6


def _ends_block(line: str, following: str, width: int) -> bool:
    if _HEADING.match(line) or _HEADING.match(following) or _ITEM.match(following):
        return True
    goes_on = line.endswith(",") or following[0].islower()
    return not goes_on and (len(line) > _WIDTHS.stop or not _is_full(line, following, width))


def _is_full(line: str, following: str, width: int) -> bool:
    return len(f"{line} {following.split(maxsplit=1)[0]}") >= _FULL * width
