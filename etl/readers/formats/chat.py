"""Chat logs with a time on each message, as Zoom, WhatsApp and IRC clients save them."""

import math
import re
from pathlib import Path

import pandas as pd

from teamdb.etl.intake.reading import Reading
from teamdb.etl.readers import private, zoom
from teamdb.etl.readers.format import Content, Format, Growth, Match
from teamdb.etl.readers.utterances import Utterance, utterance_table
from teamdb.etl.sheets import cells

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


def recognize(content: Content) -> Match:
    """Of a log's first lines that begin with a time, at least half are messages, and the rest are notices."""
    lines = [line.translate(_INVISIBLE).rstrip() for line in content.top if line.strip()]
    stamps = [_STAMPED.fullmatch(line) for line in lines]
    is_message = [stamp is not None and _is_message(stamp["rest"]) for stamp in stamps]
    messages = sum(is_message)
    if not messages or 2 * messages < len(stamps) - stamps.count(None):
        return Match.NO
    # One line alone may be a title with a date in it.
    if messages > 1 and (is_message[0] or 2 * messages > len(lines)):
        return Match.CERTAIN
    return Match.POSSIBLE


def read(path: Path, reading: Reading) -> pd.DataFrame:
    file = reading.name(path)
    lines = reading.text(path).translate(_INVISIBLE).split("\n")
    stamps = [_STAMPED.fullmatch(line.rstrip()) for line in lines]
    private_lines, private_count = (set(), 0) if reading.settings.private_messages else _private_lines(lines, stamps)

    messages: list[Utterance] = []
    times = []
    notices = 0
    in_message = False
    for line, (text, stamp) in enumerate(zip(lines, stamps, strict=True), 1):
        if line in private_lines:
            continue
        if not stamp:
            if in_message and text.strip():
                messages[-1].text += "\n" + text.strip()
            continue
        parts = _message(stamp["rest"])
        in_message = parts is not None
        if parts:
            addressee = zoom.addressee(parts.groupdict().get("to") or "")
            messages.append(Utterance(parts["member"], 0, 0, parts["text"], line, addressee=addressee))
            times.append(stamp["time"])
        else:
            notices += 1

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
    private_lines: set[int] = set()
    count = 0
    in_private = False
    heading_has_seconds = False
    for line, (text, stamp) in enumerate(zip(lines, stamps, strict=True), 1):
        has_seconds = stamp is not None and stamp["time"].count(":") > 1
        if _begins_private(text, stamp):
            count += 1
            in_private = True
            heading_has_seconds = has_seconds
        elif stamp and (has_seconds or not heading_has_seconds):
            # In a log that shows seconds, a line such as "12:30 lunch: with Bo" is more of the private message.
            in_private = False
        if in_private:
            private_lines.add(line)
    return private_lines, count


def _begins_private(text: str, stamp: re.Match[str] | None) -> bool:
    if stamp:
        return zoom.is_private(stamp["rest"], stamped=True)
    # A message whose time is written in an unknown way would otherwise pass for more of the one before.
    if unknown_stamp := _ANY_STAMP.match(text):
        return zoom.is_private(text[unknown_stamp.end() :].strip(), stamped=True)
    return zoom.is_private(text.strip(), stamped=False)


def _is_message(after_time: str) -> bool:
    return bool(_message(after_time)) or zoom.is_private(after_time, stamped=True)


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


CHAT_LOG = Format("chat log", (".txt", ".log"), recognize, read, growth=Growth())
