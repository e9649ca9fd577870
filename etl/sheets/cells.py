"""Numbers, times and truth values as people type them. Each parser raises ValueError with the cause.

>>> number("1.234,5", ","), number("−3", None), seconds("1:02:03,5", None), seconds("02:03.5", None)
(1234.5, -3.0, 3723.5, 123.5)
"""

import math
import re
import unicodedata
from collections.abc import Iterable, Sequence
from datetime import UTC, datetime
from itertools import pairwise

from dateutil import parser as dates

BLANKS = frozenset({"", "na", "n/a", "n.a.", "nan", "null", "none", "#n/a", "<na>", "-", "–", "—", ".", "?"})

_TRUTH = dict.fromkeys(
    ("true", "t", "yes", "y", "1", "1.0", "x", "leader", "wahr", "vrai", "ja"), True
) | dict.fromkeys(("false", "f", "no", "n", "0", "0.0", "falsch", "faux", "nein", *BLANKS), False)
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(?![\d{mark}])") for mark in (".", ",", " '")}
_FRACTION = re.compile(r"[+-]?[\d.,' ]*([.,])\d+")
_CLOCK = re.compile(r"(?:(\d{1,9}):)?(\d{1,9}):(\d{1,2}(?:[.,]\d+)?)\s*(?:([ap])\.?m\.?)?", re.IGNORECASE)
_UNITS = re.compile(r"([\d.,]+)\s*(ms|h|min|m|secs?|s)(?![a-z])\s*", re.IGNORECASE)
_UNIT_S = {"ms": 0.001, "s": 1, "sec": 1, "secs": 1, "m": 60, "min": 60, "h": 3600}
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.I)
_YEAR_FIRST = re.compile(r"\d{4}")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show, if they show exactly one. "1,234" shows none: it reads both ways."""
    marks = set()
    for cell in cells:
        if (
            (found := _FRACTION.fullmatch(cell))
            and not _GROUPED[found[1]].fullmatch(cell)
            and cell.count(found[1]) == 1
        ):
            marks.add(found[1])
    return marks.pop() if len(marks) == 1 else None


def number(cell: str, mark: str | None) -> float:
    """`mark` is the decimal mark of the cell's table, where that is known."""
    if mark == "." and cell.isascii() and cell.replace(".", "", 1).isdigit() and len(cell) < 20:
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS)
    if _GROUPED[" '"].match(text):
        text = text.replace(" ", "").replace("'", "")
    own = decimal_mark([text]) or mark
    if own is None and text.count(",") == 1 and _GROUPED[","].fullmatch(text):
        raise ValueError(f"could be {text.replace(',', '.')} or {text.replace(',', '')}. Write it as one of those")
    thousands = "." if own == "," else ","
    if _GROUPED[thousands].match(text):
        text = text.replace(thousands, "")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text) or not math.isfinite(value := float(text)):
        raise ValueError("is not a number")
    return value


def is_number(cell: str, mark: str | None) -> bool:
    try:
        number(cell, mark or ".")
    except ValueError:
        return False
    return True


def seconds(cell: str, mark: str | None, unit_s: float = 1) -> float:
    """A time as a number of `unit_s`, as [H:]M:S, or with units, as in "1m 30s"."""
    if clock := _CLOCK.fullmatch(cell):
        hours, minutes, rest = int(clock[1] or 0), int(clock[2]), float(clock[3].replace(",", "."))
        if clock[4] and clock[1] is None:
            hours, minutes, rest = minutes, int(rest), 0
        if rest > 60 or (minutes >= 60 and hours):
            raise ValueError("has more than 59 minutes or seconds")
        if clock[4]:
            hours = hours % 12 + 12 * (clock[4].lower() == "p")
        return hours * 3600 + minutes * 60 + rest
    if cell and not _UNITS.sub("", cell):
        return sum(number(amount, mark) * _UNIT_S[unit.lower()] for amount, unit in _UNITS.findall(cell))
    if not is_number(cell, mark):
        raise ValueError("is not a time. Use seconds (75.5), a clock time (1:15.5 or 0:01:15.5) or a date and time")
    return number(cell, mark) * unit_s


def shows_hours(cell: str) -> bool:
    """Whether a time is written so that it could be a time of day."""
    return bool((clock := _CLOCK.fullmatch(cell)) and (clock[1] or clock[4]))


def is_date(cell: str) -> bool:
    return ":" in cell and bool(_DATE.search(cell))


def instants(cells: Sequence[str]) -> list[float]:
    """Seconds since 1970 for each date-time, or NaN.

    Only differences between times matter, so 01/02/2024 is read in whichever order keeps the rows closest together.
    """

    def parse(cell: str, day_first: bool) -> float:
        try:
            if _YEAR_FIRST.match(cell):
                moment = _iso(cell)
            else:
                moment = dates.parse(cell, dayfirst=day_first, default=datetime(2000, 1, 1))
            return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
        except (ValueError, ArithmeticError):
            return math.nan

    readings = [[parse(cell, day_first) for cell in cells] for day_first in (True, False)]
    return min(
        readings, key=lambda values: sum(abs(b - a) for a, b in pairwise(v for v in values if not math.isnan(v)))
    )


def _iso(cell: str) -> datetime:
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        return dates.parse(cell, yearfirst=True)


def truth(cell: str) -> bool:
    if cell.casefold() not in _TRUTH:
        raise ValueError("is neither true nor false")
    return _TRUTH[cell.casefold()]
