"""Writes api.md from the signatures and docstrings of the names in the packages' `__init__.pyi` files."""

import ast
import inspect
import re
import textwrap
from collections.abc import Iterator
from pathlib import Path
from types import ModuleType
from typing import Any

import teamdb

INTRODUCTION = """\
# API reference

Every public call, with its keywords. [Python](python.md) shows them at work.
`python docs/api.py` writes this page from the source.
"""
LINE_WIDTH = 100

_SECTION = re.compile(r"^(Args|Returns|Yields|Raises|Attributes):\n((?:(?: {4}.*)?(?:\n|$))+)", re.MULTILINE)
_ENTRY = re.compile(r"^(\*{0,2}\w+(?:, \w+)*): ", re.MULTILINE)
_EXAMPLE = re.compile(r"^>>> .*(?:\n.+)*", re.MULTILINE)


def reference() -> str:
    return "\n".join([INTRODUCTION, *_package(teamdb)])


def _package(package: ModuleType) -> Iterator[str]:
    """A section for the package, and then one for each of its public subpackages."""
    members = {name: getattr(package, name) for name in sorted(package.__all__, key=str.lower)}
    yield f"## {package.__name__}\n\n{inspect.getdoc(package)}\n"
    for name, member in members.items():
        if inspect.isclass(member):
            yield from _class(f"{package.__name__}.{name}", member)
        elif callable(member):
            yield _function(f"{package.__name__}.{name}", member)
    for member in members.values():
        if inspect.ismodule(member):
            yield from _package(member)


def _class(name: str, cls: type) -> Iterator[str]:
    yield f"### {name}\n\n{_markdown(cls)}\n"
    for method_name, method in vars(cls).items():
        if inspect.isfunction(method) and not method_name.startswith("_"):
            yield _function(f"{name}.{method_name}", method)


def _function(name: str, function: Any) -> str:
    return f"### {name}\n\n```python\n{_signature(function)}\n```\n\n{_markdown(function)}\n"


def _signature(function: Any) -> str:
    """Annotations come from the source, because Python versions print them differently. Defaults are the values."""
    definition = ast.parse(textwrap.dedent(inspect.getsource(function))).body[0]
    annotations = {
        node.arg: ast.unparse(node.annotation)
        for node in ast.walk(definition.args)
        if isinstance(node, ast.arg) and node.annotation
    }
    parameters = [
        parameter.replace(annotation=_Verbatim(annotations[parameter.name]))
        for parameter in inspect.signature(function).parameters.values()
        if parameter.name != "self"
    ]
    listed = str(inspect.Signature(parameters))[1:-1]
    returned = ast.unparse(definition.returns)
    one_line = f"{definition.name}({listed}) -> {returned}"
    if len(one_line) <= LINE_WIDTH:
        return one_line
    lines = "".join(f"    {part},\n" for part in _with_markers(parameters))
    return f"{definition.name}(\n{lines}) -> {returned}"


class _Verbatim(str):
    """Text that a signature prints without quotes."""

    def __repr__(self) -> str:
        return str(self)


def _with_markers(parameters: list[inspect.Parameter]) -> list[str]:
    """Each parameter's text, with the / and * that say how it may be passed."""
    parts = [str(parameter) for parameter in parameters]
    kinds = [parameter.kind for parameter in parameters]
    if inspect.Parameter.KEYWORD_ONLY in kinds and inspect.Parameter.VAR_POSITIONAL not in kinds:
        parts.insert(kinds.index(inspect.Parameter.KEYWORD_ONLY), "*")
    if inspect.Parameter.POSITIONAL_ONLY in kinds:
        parts.insert(kinds.count(inspect.Parameter.POSITIONAL_ONLY), "/")
    return parts


def _markdown(documented: Any) -> str:
    text = _SECTION.sub(_section, inspect.getdoc(documented) or "")
    text = _EXAMPLE.sub(lambda example: f"```pycon\n{example[0]}\n```", text)
    return re.sub(r"\n{3,}", "\n\n", text).strip()


def _section(match: re.Match[str]) -> str:
    title = match[1]
    body = textwrap.dedent(match[2]).strip()
    if title in ("Returns", "Yields"):
        return f"\n**{title}:** {' '.join(body.split())}\n\n"
    entries = _ENTRY.sub(r"- `\1`: ", body).replace("\n    ", "\n  ")
    heading = "" if title == "Args" else f"**{title}:**\n\n"
    return f"\n{heading}{entries}\n\n"


if __name__ == "__main__":
    Path(__file__).with_suffix(".md").write_text(reference(), encoding="utf-8")
