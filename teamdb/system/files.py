"""Writing a user's output files."""

import os
import re
import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from teamdb.errors import TeamdbError


@contextmanager
def replacing(path: Path) -> Iterator[Path]:
    """A draft to write to, which takes the place of `path` only if the block ends well."""
    if path.is_dir():
        raise TeamdbError(f"{path} is a folder. Name a file.")
    path.parent.mkdir(parents=True, exist_ok=True)
    draft = path.with_name(f".{secrets.token_hex(4)}-{path.name}")
    try:
        yield draft
        # Otherwise a power cut could leave the new name on an empty file.
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def file_name(name: str) -> str:
    """A user's name for something as one harmless part of a path.

    >>> file_name("../Team A: day 1")
    'Team_A_day_1'
    """
    return re.sub(r"[^\w.-]+", "_", name).strip("._-")[:100] or "unnamed"
