"""How times and names read on a page."""


def clock(seconds: float) -> str:
    """
    >>> clock(75), clock(3725.4)
    ('1:15', '1:02:05')
    """
    hours, rest = divmod(int(seconds), 3600)
    minutes, whole = divmod(rest, 60)
    return f"{hours}:{minutes:02}:{whole:02}" if hours else f"{minutes}:{whole:02}"


def spaced(name: object) -> str:
    """A role or target as words."""
    return str(name).replace("_", " ")


def member_label(name: str, role: str | None) -> str:
    """
    >>> member_label("Ana", "scrub_nurse"), member_label("scrub_nurse", "scrub_nurse"), member_label("Ana", None)
    ('Ana (scrub nurse)', 'scrub nurse', 'Ana')
    """
    return name if not role else spaced(role) if name == role else f"{name} ({spaced(role)})"
