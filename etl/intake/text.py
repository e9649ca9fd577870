"""Reading a user's file as text."""

from pathlib import Path

import charset_normalizer

from teamdb.errors import InputError, Problem

MAX_FILE_MB = 200
MAX_TRANSCRIPT_MB = 50

# Single-byte encodings cannot be told apart on a few names, so any but Windows' usual one must be declared.
_USUAL_ENCODING = "cp1252"
_UNICODE = ("utf_8", "utf_16")


def check_size(path: Path, file: str, limit_mb: int = MAX_FILE_MB) -> None:
    if path.stat().st_size > limit_mb * 1e6:
        raise InputError([Problem(file, None, f"the file is larger than the limit of {limit_mb} MB. Split it.")])


def read_text(path: Path, file: str, encoding: str | None = None) -> str:
    """The file's text with \\n line ends. `file` is its name in messages."""
    check_size(path, file)
    return decoded(path.read_bytes(), file, encoding)


def decoded(content: bytes, file: str, encoding: str | None = None) -> str:
    encodings = [*_UNICODE, encoding or _USUAL_ENCODING]
    match = charset_normalizer.from_bytes(
        content, cp_isolation=encodings, threshold=10, preemptive_behaviour=False
    ).best()
    text = None if match is None else str(match)
    if text is None or "\0" in text:
        cause = "this is not text in UTF-8, UTF-16 or Windows-1252. Save it as UTF-8, or set encoding in study.toml."
        raise InputError([Problem(file, None, cause)])
    return text.replace("\r\n", "\n").replace("\r", "\n")
