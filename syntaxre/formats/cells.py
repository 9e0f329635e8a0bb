"""Text in a CSV cell, guarded so that a spreadsheet neither runs nor retypes it."""

import csv
import io
import re
from collections.abc import Iterable

_MONTH = "(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]{0,6}"
_FORMULA = r"\s*+[=+\-@\uff1d\uff0b\uff0d\uff20].*|[\t\r\n].*"
_AT_RISK = re.compile(
    rf"(?is)'*+({_FORMULA}|true|false"
    r"|(?![1-9]\d{0,10}$|0$)[$(.]?\d[\d.,:/%)e +-]*+([ap]m)?"
    rf"|(\d{{1,2}}[ -]?)?{_MONTH}[ -]?\d[\d, -]*+|\d{{1,2}}[ -]?{_MONTH})"
)


def guarded(text: str) -> str:
    """``text``, behind an apostrophe if it looks like a formula, a date or a formatted number."""
    return f"'{text}" if _AT_RISK.fullmatch(text) else text


def unguarded(cell: str) -> str:
    return cell[1:] if cell.startswith("'") and _AT_RISK.fullmatch(cell) else cell


def guarded_rows(rows: Iterable[Iterable[object]], delimiter: str = ",") -> str:
    """Lines of CSV. Quotes keep a cell whole in a spreadsheet that expects another delimiter."""
    buffer = io.StringIO()
    writer = csv.writer(
        buffer, delimiter=delimiter, lineterminator="\n", quoting=csv.QUOTE_NONNUMERIC
    )
    writer.writerows([guarded(c) if isinstance(c, str) else c for c in row] for row in rows)
    return buffer.getvalue()
