"""`-p NAME VALUE`: parameters for a Cypher statement."""

import json
from contextlib import suppress
from typing import Annotated, Any

import typer

from teamdb.errors import TeamdbError

Parameters = Annotated[
    list[tuple[str, str]] | None,
    typer.Option(
        "--param",
        "-p",
        metavar="NAME VALUE",
        help="A parameter. A value that is valid JSON is read as JSON, and any other as text.",
    ),
]

# These name things, so a recording called 12 must not become a number.
_NAMES = ("study", "recording", "member", "role", "team", "target", "name", "who")


def parsed(pairs: list[tuple[str, str]] | None) -> dict[str, Any]:
    return {name: _value(name, text) for name, text in pairs or ()}


def _value(name: str, text: str) -> Any:
    with suppress(ValueError):
        value = json.loads(text, parse_constant=str)
        is_number = type(value) in (int, float)
        # Neo4j's integers have 64 bits.
        stays_text = is_number and (name in _NAMES or abs(value) >= 2**63)
        return text if stays_text else value
    return text


def seconds(text: str) -> float:
    """A time given as seconds or as [H:]M:S."""
    from teamdb.etl.sheets import cells

    try:
        return cells.seconds(text, None)
    except ValueError as error:
        raise TeamdbError(f"{text} {error}.") from None
