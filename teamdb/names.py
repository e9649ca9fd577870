"""Names as users type them: several in one argument, and in any case or spacing."""

import unicodedata
from collections.abc import Sequence


def listed(argument: str | float | Sequence[str | float] | None, *, lower: bool = False) -> list[str]:
    """One name, several, or a list with commas, each once.

    >>> listed(["TE-GIN, te-gcn", "te-gin"], lower=True), listed(7), listed(None)
    (['te-gin', 'te-gcn'], ['7'], [])
    """
    if isinstance(argument, str | int | float):
        argument = [argument]
    names = (name.strip() for value in argument or () for name in str(value).split(","))
    return list(dict.fromkeys(name.lower() if lower else name for name in names if name))


def folded(name: str) -> str:
    """One form for the spellings of a name that differ only in case or spacing.

    >>> folded(" Ana  SILVA")
    'ana silva'
    """
    return " ".join(unicodedata.normalize("NFKC", name).casefold().split())


def squashed(name: str) -> str:
    """A name without its case, spaces and punctuation, for matching what a user types.

    >>> squashed("Scrub nurse") == squashed("scrub_nurse")
    True
    """
    return "".join(filter(str.isalnum, name.casefold()))
