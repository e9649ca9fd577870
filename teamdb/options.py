"""Arguments that take one value or several."""

from collections.abc import Sequence


def listed(given: str | float | Sequence[str | float] | None, *, lower: bool = False) -> list[str]:
    """One name, several, or a list with commas, each once.

    >>> listed(["TE-GIN, te-gcn", "te-gin"], lower=True), listed(7), listed(None)
    (['te-gin', 'te-gcn'], ['7'], [])
    """
    values = [given] if isinstance(given, str | int | float) else given or []
    names = (name.strip() for value in values for name in str(value).split(","))
    return list(dict.fromkeys(name.lower() if lower else name for name in names if name))
