"""One part of the pattern report: a figure, with its data and the Cypher behind it."""

import json
from dataclasses import dataclass, field
from typing import Any

import pandas as pd
from markupsafe import Markup

from teamdb.patterns.library import find_pattern


@dataclass
class Exhibit:
    """Without `svg`, `note` says why there is no figure."""

    title: str
    svg: Markup | None = None
    note: str = ""
    data: pd.DataFrame | None = None
    queries: list[dict[str, str]] = field(default_factory=list)


def browser_query(name: str, study: str, **parameters: Any) -> dict[str, str]:
    """A pattern as it would be typed into Neo4j Browser, with those of the parameters that it takes."""
    pattern = find_pattern(name)
    taken = {key: value for key, value in parameters.items() if key in pattern.parameters}
    values = pattern.filled({"study": study, **taken})
    settings = ", ".join(f"{key}: {json.dumps(value)}" for key, value in values.items())
    lines = [line for line in pattern.text.strip().split("\n") if not line.startswith("// :params")]
    return {"name": name, "parameters": f":params {{{settings}}}", "text": "\n".join(lines)}
