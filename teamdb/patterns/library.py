"""Pattern files, teamdb's own and users'. A file's opening comment describes it, with these optional lines:

// Needs: what the source must show. Where it does not, the result is null with the reason.
// Test: "transitions" adds expected counts and residuals; "transitions without repeats" allows for the empty diagonal.
// Compare: the columns that a contrast tests.
// Team: "largest" if the team's measure is its members' largest. Otherwise counts are summed, and the rest averaged.
// :params {...}, the defaults, as Neo4j Browser takes them.
"""

import json
import re
from dataclasses import dataclass
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

from teamdb import cypher
from teamdb.errors import TeamdbError, nearest

_FIELD = re.compile(r"(Needs:|Test:|Compare:|Team:|:params)\s*(.*)")
_STRING = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*\""""
# Strings, quoted names and comments are matched too, so that a $ inside one is passed over.
_PARAMETER = re.compile(rf"{_STRING}|`[^`]*`|//[^\n]*|/\*.*?\*/|\$(\w+)", re.DOTALL)
_STRING_OR_KEY = re.compile(rf"{_STRING}|\w+(?=\s*:)")
# These say where to look. A file's values for them are only an example for the Browser.
_PLACE = ("study", "recording")


@dataclass(frozen=True)
class Pattern:
    name: str
    text: str
    description: str
    needs: list[str]
    test: str
    compare: list[str]
    team_has_largest: bool
    defaults: dict[str, Any]

    @classmethod
    def parse(cls, name: str, text: str) -> Self:
        comment = _opening_comment(text)
        fields = {match[1]: match[2] for match in map(_FIELD.fullmatch, comment) if match}
        return cls(
            name=name,
            text=text,
            description=comment[0] if comment else "",
            needs=re.findall(r"\w+", fields.get("Needs:", "")),
            test=fields.get("Test:", ""),
            compare=re.findall(r"\w+", fields.get("Compare:", "")),
            team_has_largest=fields.get("Team:") == "largest",
            defaults=_defaults(name, fields.get(":params", "{}")),
        )

    @property
    def parameters(self) -> list[str]:
        """Those that the statement uses or declares."""
        used = [match[1] for match in _PARAMETER.finditer(self.text) if match[1]]
        return list(dict.fromkeys([*self.defaults, *used]))

    def filled(self, values: dict[str, Any]) -> dict[str, Any]:
        """`values` over the defaults. The study has no default, and the recording's is all of them."""
        defaults = {name: default for name, default in self.defaults.items() if name not in _PLACE}
        if "recording" in self.defaults:
            defaults["recording"] = None
        return defaults | values


def library() -> list[Pattern]:
    return [Pattern.parse(name.partition("/")[2], cypher.statement(name)) for name in cypher.names("patterns")]


def find_pattern(name: str | Path) -> Pattern:
    """One of teamdb's patterns by name, or a .cypher file by path."""
    if isinstance(name, Path) or name.lower().endswith((".cypher", ".cql")):
        return _from_file(name)
    by_name = {pattern.name: pattern for pattern in library()}
    spelling = name.lower().replace("_", "-")
    if spelling not in by_name:
        raise TeamdbError(f"There is no pattern named {name}. {nearest(name, by_name)}")
    return by_name[spelling]


def _from_file(path: str | Path) -> Pattern:
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except FileNotFoundError:
        raise TeamdbError(f"There is no file {path}.") from None
    except UnicodeDecodeError:
        raise TeamdbError(f"{path} is not UTF-8 text. Save it as UTF-8.") from None
    return Pattern.parse(Path(path).stem, text)


def _opening_comment(text: str) -> list[str]:
    """Its lines, without their slashes. They may be indented by up to two spaces."""
    lines = takewhile(lambda line: "//" in line[:4], text.strip().split("\n"))
    return [line.strip()[2:].strip() for line in lines]


def _defaults(name: str, cypher_map: str) -> dict[str, Any]:
    """A Cypher map of plain values is JSON, once its keys and strings are in double quotes."""
    try:
        return dict(json.loads(_STRING_OR_KEY.sub(_double_quoted, cypher_map)))
    except (ValueError, TypeError):
        raise TeamdbError(f'{name}: write the defaults as in // :params {{min_s: 10, per: "role"}}') from None


def _double_quoted(match: re.Match[str]) -> str:
    token = match[0]
    return token if token.startswith('"') else json.dumps(token.strip("'"))
