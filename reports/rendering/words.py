"""How times and names read on a page."""

import math


def clock(seconds: float) -> str:
    """
    >>> clock(75), clock(3725.4)
    ('1:15', '1:02:05')
    """
    hours, past_hour_s = divmod(int(seconds), 3600)
    minutes, past_minute_s = divmod(past_hour_s, 60)
    return f"{hours}:{minutes:02}:{past_minute_s:02}" if hours else f"{minutes}:{past_minute_s:02}"


def length(seconds: float) -> str:
    """
    >>> length(8.4), length(95), length(400)
    ('8 seconds', '95 seconds', '7 minutes')
    """
    return f"{seconds:.0f} seconds" if seconds < 120 else f"{seconds / 60:.0f} minutes"


def counted(count: int, noun: str, plural: str | None = None) -> str:
    """
    >>> counted(1, "team"), counted(1200, "team"), counted(2, "study", "studies")
    ('1 team', '1,200 teams', '2 studies')
    """
    if count == 1:
        return f"1 {noun}"
    return f"{count:,} {plural or noun + 's'}"


def spaced(name: object) -> str:
    """A role or target as words."""
    return str(name).replace("_", " ")


def member_label(name: str, role: str | None) -> str:
    """
    >>> member_label("Ana", "scrub_nurse"), member_label("scrub_nurse", "scrub_nurse"), member_label("Ana", None)
    ('Ana (scrub nurse)', 'scrub nurse', 'Ana')
    """
    if not role:
        return name
    return spaced(role) if name == role else f"{name} ({spaced(role)})"


def cell(value: object) -> str:
    """
    >>> cell(0.123456), cell(float("nan")), cell(1200)
    ('0.123', '–', '1,200')
    """
    if value is None or (isinstance(value, float) and math.isnan(value)):
        return "–"
    if isinstance(value, float):
        return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"
    return f"{value:,}" if type(value) is int else str(value)
