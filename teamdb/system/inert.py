"""Users' text, made safe to pass to a program that would otherwise act on it."""

import re

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u202a-\u202e\u2066-\u2069]")


def for_terminal(text: str, keep: str = "") -> str:
    r"""Control characters other than those in `keep` are spelled out.

    >>> print(for_terminal("\x1b[2Jgone"))
    \x1b[2Jgone
    """
    return _CONTROL.sub(lambda match: match[0] if match[0] in keep else _escaped(match[0]), text)


def _escaped(character: str) -> str:
    return character.encode("unicode_escape").decode()


def for_spreadsheet(text: str) -> str:
    """Text that a spreadsheet would run as a formula gets a leading apostrophe.

    >>> for_spreadsheet("=1+1"), for_spreadsheet("fine")
    ("'=1+1", 'fine')
    """
    return f"'{text}" if text.lstrip(" ").startswith(("=", "+", "-", "@", "\t", "\r")) else text
