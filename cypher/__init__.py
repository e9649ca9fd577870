"""Every Cypher statement that teamdb runs, one per file."""

from functools import cache
from pathlib import Path

FOLDER = Path(__file__).parent


@cache
def statement(name: str) -> str:
    """The text of a statement, named by its path without the suffix, such as `graph/states`."""
    return (FOLDER / f"{name}.cypher").read_text(encoding="utf-8")


def names(folder: str) -> list[str]:
    """The names of the statements in a folder."""
    return sorted(f"{folder}/{path.stem}" for path in (FOLDER / folder).glob("*.cypher"))
