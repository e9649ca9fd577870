"""Chat logs with a time on each message, as Zoom, WhatsApp and IRC clients save them.

A text file that does not begin like one is read as a table.
"""

import math
import re
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers import private, table, zoom
from teamdb.etl.readers.utterances import Utterance, utterance_table
from teamdb.etl.sheets import cells
from teamdb.etl.sheets.grid import HEADER_ROWS

_STAMPED = re.compile(
    r"\[?(?P<time>(?:\d{1,4}[-/.]\d{1,2}[-/.]\d{1,4},?[ T])?\d{1,2}:\d{2}(?::\d{2}(?:[.,]\d+)?)?"
    r"(?:\s?[ap]\.?m\.?|Z|[+-]\d\d:\d\d)?)(?:\]\s*|\s+)(?:[-–]\s+)?(?P<rest>.*)",
    re.IGNORECASE,
)
_ANY_STAMP = re.compile(r".{0,30}?\d[:.]\d\d(?:[:.]\d\d)?(?:\s?[ap]\.?m\b\.?)?\W*", re.IGNORECASE)
_MESSAGES = (
    *zoom.ADDRESSED,
    re.compile(r"From\s+(?P<member>[^:]{1,80}?)\s*:\s*(?P<text>.*)", re.IGNORECASE),
    re.compile(r"<[@+]?(?P<member>[^<>]{1,80})>\s*(?P<text>.*)"),
    re.compile(r"(?P<member>[^:\t]{1,80}?)\s*:(?:\s+|$)(?P<text>.*)"),
)
_INVISIBLE = str.maketrans({"\u200e": None, "\u200f": None, "\u202f": " "})


def read(path: Path, reading: Reading) -> pd.DataFrame:
    file, lines = reading.name(path), reading.text(path).translate(_INVISIBLE).split("\n")
    stamps = [_STAMPED.fullmatch(line.rstrip()) for line in lines]
    top = [stamp for stamp in stamps[:HEADER_ROWS] if stamp]
    if 2 * sum(bool(_message(stamp["rest"]) or zoom.is_private(stamp["rest"], stamped=True)) for stamp in top) < max(
        len(top), 1
    ):
        return table.read(path, reading)

    hidden, private_count = (set(), 0) if reading.settings.private_messages else _private_lines(lines, stamps)
    messages: list[Utterance] = []
    times, notices, continues = [], 0, False
    for line, (text, stamp) in enumerate(zip(lines, stamps, strict=True), 1):
        if line in hidden:
            continue
        parts = stamp and _message(stamp["rest"])
        if stamp and parts:
            addressee = zoom.addressee(parts.groupdict().get("to") or "")
            messages.append(Utterance(parts["member"], 0, 0, parts["text"], line, addressee=addressee))
            times.append(stamp["time"])
        elif not stamp and continues and text.strip():
            messages[-1].text += "\n" + text.strip()
        notices += bool(stamp and not parts)
        continues = bool(parts) if stamp else continues
    if notices:
        reading.notes.append(f"{file}: {notices} lines with a time but no sender are taken as notices and left out.")
    if private_count:
        private.report(reading, file, left_out=private_count, kept=len(messages))
    for message, time, (seconds, clock) in zip(messages, times, _seconds(times), strict=True):
        message.start_s = message.end_s = seconds
        message.clock = clock
        if math.isnan(seconds):
            reading.fault(file, message.line, f"{time} is not a time.")
    return utterance_table(file, messages)


def _private_lines(lines: list[str], stamps: list[re.Match[str] | None]) -> tuple[set[int], int]:
    """The numbers of the lines that belong to private messages, and how many messages those are."""
    hidden: set[int] = set()
    count, within, has_seconds = 0, False, False
    for line, (text, stamp) in enumerate(zip(lines, stamps, strict=True), 1):
        # A message whose time is written in an unknown way would otherwise pass for more of the one before.
        unknown_stamp = None if stamp else _ANY_STAMP.match(text)
        rest = stamp["rest"] if stamp else text[unknown_stamp.end() if unknown_stamp else 0 :].strip()
        if zoom.is_private(rest, stamped=bool(stamp or unknown_stamp)):
            count += 1
            within = True
            has_seconds = bool(stamp and stamp["time"].count(":") > 1)
        elif stamp and (stamp["time"].count(":") > 1 or not has_seconds):
            # In a log that shows seconds, a line such as "12:30 lunch: with Bo" is more of the private message.
            within = False
        if within:
            hidden.add(line)
    return hidden, count


def _message(text: str) -> re.Match[str] | None:
    return next(filter(None, (form.fullmatch(text) for form in _MESSAGES)), None)


def _seconds(times: list[str]) -> list[tuple[float, bool]]:
    """Each time, and whether it could be a time of day. 14:03 is, unless the log opens at 0:xx or passes 23:59."""
    if not times:
        return []
    if any(map(cells.is_date, times)):
        return [(seconds, False) for seconds in cells.instants(times)]
    leading = [int(time.split(":")[0]) for time in times]
    of_day = leading[0] > 0 and max(leading) < 24
    parsed = []
    for time in times:
        full = f"{time}:00" if of_day and not cells.shows_hours(time) else time
        try:
            parsed.append((cells.seconds(full, "."), cells.shows_hours(full)))
        except ValueError:
            parsed.append((math.nan, False))
    return parsed
