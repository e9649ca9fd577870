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

_TRUE = {"true", "t", "yes", "y", "1", "1.0", "x", "leader", "wahr", "vrai", "ja"}
_FALSE = {"false", "f", "no", "n", "0", "0.0", "falsch", "faux", "nein", *BLANKS}
_SIGNS = str.maketrans({"−": "-", "–": "-", "’": "'"})
_PLAIN = re.compile(r"[+-]?(\d+\.?\d*|\.\d+)(e[+-]?\d+)?", re.IGNORECASE)
# For each thousands separator, the whole part of a number that is grouped with it.
_GROUPED = {mark: re.compile(rf"[+-]?[1-9]\d{{0,2}}([{mark}]\d{{3}})+(?![\d{mark}])") for mark in (".", ",", " '")}
_FRACTION = re.compile(r"[+-]?[\d.,' ]*([.,])\d+")
_CLOCK = re.compile(
    r"(?:(?P<hours>\d{1,9}):)?(\d{1,9}):(\d{1,2}(?:[.,]\d+)?)\s*(?:(?P<half_of_day>[ap])\.?m\.?)?", re.IGNORECASE
)
_UNITS = re.compile(r"([\d.,]+)\s*(ms|h|min|m|secs?|s)(?![a-z])\s*", re.IGNORECASE)
_UNIT_S = {"ms": 0.001, "s": 1, "sec": 1, "secs": 1, "m": 60, "min": 60, "h": 3600}
_DATE = re.compile(r"\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4}|\b(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)", re.I)
_YEAR_FIRST = re.compile(r"\d{4}")


def decimal_mark(cells: Iterable[str]) -> str | None:
    """The decimal mark that these cells show, if they show exactly one. "1,234" shows none: it reads both ways."""
    marks = set()
    for cell in cells:
        if fraction := _FRACTION.fullmatch(cell):
            mark = fraction[1]
            if cell.count(mark) == 1 and not _GROUPED[mark].fullmatch(cell):
                marks.add(mark)
    return marks.pop() if len(marks) == 1 else None


def number(cell: str, mark: str | None) -> float:
    """`mark` is the decimal mark of the cell's table, where that is known."""
    if mark == "." and cell.isascii() and cell.replace(".", "", 1).isdigit() and len(cell) < 20:
        return float(cell)
    text = unicodedata.normalize("NFKC", cell).translate(_SIGNS)
    if _GROUPED[" '"].match(text):
        text = text.replace(" ", "").replace("'", "")
    mark = decimal_mark([text]) or mark
    if mark is None and text.count(",") == 1 and _GROUPED[","].fullmatch(text):
        raise ValueError(f"could be {text.replace(',', '.')} or {text.replace(',', '')}. Write it as one of those")
    thousands = "." if mark == "," else ","
    if _GROUPED[thousands].match(text):
        text = text.replace(thousands, "")
    text = text.replace(",", ".")
    if not _PLAIN.fullmatch(text) or not math.isfinite(float(text)):
        raise ValueError("is not a number")
    return float(text)


def is_number(cell: str, mark: str | None) -> bool:
    try:
        number(cell, mark or ".")
    except ValueError:
        return False
    return True


def seconds(cell: str, mark: str | None, unit_s: float = 1) -> float:
    """A time as a number of `unit_s`, as [H:]M:S, or with units, as in "1m 30s"."""
    if clock := _CLOCK.fullmatch(cell):
        return _clock_seconds(*clock.groups())
    if cell and not _UNITS.sub("", cell):
        return sum(number(amount, mark) * _UNIT_S[unit.lower()] for amount, unit in _UNITS.findall(cell))
    if not is_number(cell, mark):
        raise ValueError("is not a time. Use seconds (75.5), a clock time (1:15.5 or 0:01:15.5) or a date and time")
    return number(cell, mark) * unit_s


def _clock_seconds(first: str | None, middle: str, last: str, half_of_day: str | None) -> float:
    """Two numbers are minutes and seconds, except before am or pm."""
    last_number = float(last.replace(",", "."))
    if half_of_day and first is None:
        hours = int(middle)
        minutes = int(last_number)
        rest_s = 0.0
    else:
        hours = int(first or 0)
        minutes = int(middle)
        rest_s = last_number
    if rest_s > 60 or (minutes >= 60 and hours):
        raise ValueError("has more than 59 minutes or seconds")
    if half_of_day:
        hours = hours % 12 + (12 if half_of_day.lower() == "p" else 0)
    return hours * 3600 + minutes * 60 + rest_s


def shows_hours(cell: str) -> bool:
    """Whether a time is written so that it could be a time of day."""
    clock = _CLOCK.fullmatch(cell)
    return bool(clock and (clock["hours"] or clock["half_of_day"]))


def is_date(cell: str) -> bool:
    return ":" in cell and bool(_DATE.search(cell))


def instants(cells: Sequence[str]) -> list[float]:
    """Seconds since 1970 for each date-time, or NaN.

    Only differences between times matter, so 01/02/2024 is read in whichever order keeps the rows closest together.
    """
    day_first = [_instant(cell, day_first=True) for cell in cells]
    month_first = [_instant(cell, day_first=False) for cell in cells]
    return min(day_first, month_first, key=_distance_covered)


def _instant(cell: str, *, day_first: bool) -> float:
    try:
        if _YEAR_FIRST.match(cell):
            moment = _iso(cell)
        else:
            moment = dates.parse(cell, dayfirst=day_first, default=datetime(2000, 1, 1))
        return (moment if moment.tzinfo else moment.replace(tzinfo=UTC)).timestamp()
    except (ValueError, ArithmeticError):
        return math.nan


def _distance_covered(times: list[float]) -> float:
    readable = [time for time in times if not math.isnan(time)]
    return sum(abs(later - earlier) for earlier, later in pairwise(readable))


def _iso(cell: str) -> datetime:
    try:
        return datetime.fromisoformat(cell)
    except ValueError:
        return dates.parse(cell, yearfirst=True)


def truth(cell: str) -> bool:
    if cell.casefold() not in _TRUE and cell.casefold() not in _FALSE:
        raise ValueError("is neither true nor false")
    return cell.casefold() in _TRUE
