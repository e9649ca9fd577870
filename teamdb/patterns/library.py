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
_PARAMETER = re.compile(rf"{_STRING}|`[^`]*`|//[^\n]*|/\*.*?\*/|\$(\w+)", re.DOTALL)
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
        comment = [
            line.strip()[2:].strip() for line in takewhile(lambda line: "//" in line[:4], text.strip().split("\n"))
        ]
        fields = {found[1]: found[2] for found in map(_FIELD.fullmatch, comment) if found}
        needs, compare = (re.findall(r"\w+", fields.get(field, "")) for field in ("Needs:", "Compare:"))
        defaults = _defaults(name, fields.get(":params", "{}"))
        description, test = next(iter(comment), ""), fields.get("Test:", "")
        return cls(name, text, description, needs, test, compare, fields.get("Team:") == "largest", defaults)

    @property
    def parameters(self) -> list[str]:
        """Those that the statement uses or declares."""
        used = (found[1] for found in _PARAMETER.finditer(self.text) if found[1])
        return list(dict.fromkeys([*self.defaults, *used]))

    def filled(self, given: dict[str, Any]) -> dict[str, Any]:
        """`given` over the defaults. The study has no default, and the recording's is all of them."""
        defaults = {name: value for name, value in self.defaults.items() if name not in _PLACE}
        return {**({"recording": None} if "recording" in self.defaults else {}), **defaults, **given}


def library() -> list[Pattern]:
    return [Pattern.parse(name.partition("/")[2], cypher.statement(name)) for name in cypher.names("patterns")]


def find_pattern(name: str | Path) -> Pattern:
    """One of teamdb's patterns by name, or a .cypher file by path."""
    if isinstance(name, Path) or name.lower().endswith((".cypher", ".cql")):
        try:
            return Pattern.parse(Path(name).stem, Path(name).read_text(encoding="utf-8-sig"))
        except FileNotFoundError:
            raise TeamdbError(f"There is no file {name}.") from None
        except UnicodeDecodeError:
            raise TeamdbError(f"{name} is not UTF-8 text. Save it as UTF-8.") from None
    known = {pattern.name: pattern for pattern in library()}
    if (key := name.lower().replace("_", "-")) not in known:
        raise TeamdbError(f"There is no pattern named {name}. {nearest(name, known)}")
    return known[key]


def _defaults(name: str, text: str) -> dict[str, Any]:
    """A Cypher map of plain values is JSON, once its keys and strings are in double quotes."""

    def quoted(found: re.Match[str]) -> str:
        return found[0] if found[0][0] == '"' else json.dumps(found[0].strip("'"))

    try:
        return dict(json.loads(re.sub(rf"{_STRING}|\w+(?=\s*:)", quoted, text)))
    except (ValueError, TypeError):
        raise TeamdbError(f'{name}: write the defaults as in // :params {{min_s: 10, per: "role"}}') from None
