"""Filling a template and writing the page."""

import base64
import hashlib
import re
from pathlib import Path
from typing import Any

import jinja2

from teamdb.errors import TeamdbError
from teamdb.reports.rendering import words
from teamdb.system.files import replacing

SUFFIXES = (".html", ".htm")

_TEMPLATES = Path(__file__).parents[1] / "templates"
# Every page ends with this, whatever its template.
_MARK = "\n<!-- Written by teamdb. -->\n"
# The pages of teamdb 0.1 have no mark, and are known by this part of their head.
_HEAD = re.compile(
    rb"""content="default-src 'none'; style-src 'unsafe-inline'; img-src data:; media-src data:[^"]*">\s*"""
    rb"""<link rel="icon" href="data:,">\s*<title>"""
)
_PRINT_IT = "For a PDF, open the page in a browser and print it."


def check_page_path(out: str | Path | None) -> None:
    """Refuse a name for a page that promises another format. Call it before the work that the page takes."""
    if out is None:
        return
    page = Path(out)
    if page.is_dir():
        raise TeamdbError(f"{page} is a folder. Name a file.")
    if page.is_file() and page.suffix.lower() not in SUFFIXES:
        raise TeamdbError(
            f"{page} exists and is not an HTML file, so it was left alone. Choose another name. {_PRINT_IT}"
        )
    if page.suffix and page.suffix.lower() not in SUFFIXES:
        raise TeamdbError(f"teamdb writes its pages as HTML, so name this one {page.stem}.html. {_PRINT_IT}")


def check_folder_path(out: str | Path | None) -> None:
    """Refuse a name for a folder of pages that is a file's, or reads as one: x.pdf does, and results-v1.2 does not."""
    if out is None or Path(out).is_dir():
        return
    folder = Path(out)
    if folder.exists():
        raise TeamdbError(f"{folder} exists and is not a folder, so it was left alone. Choose another name.")
    has_file_suffix = re.fullmatch(r"\.[a-z][a-z0-9]{1,4}", folder.suffix.lower())
    has_version_suffix = re.fullmatch(r"\.v\d+", folder.suffix)
    if has_file_suffix and not has_version_suffix:
        raise TeamdbError(
            f"{folder} would be a folder with HTML in it, so name it without {folder.suffix}. {_PRINT_IT}"
        )


def is_teamdbs(page: Path) -> bool:
    """Whether teamdb wrote this file."""
    content = page.read_bytes()
    return content.rstrip().endswith(_MARK.strip().encode()) or bool(_HEAD.search(content[:1000]))


def write_page(template: str, out: Path, templates: str | Path | None = None, **context: Any) -> Path:
    return save_page(out, fill_template(template, templates, **context))


def save_page(out: Path, page: str) -> Path:
    check_page_path(out)
    with replacing(out) as draft:
        draft.write_text(page + _MARK, encoding="utf-8")
    return out


def fill_template(template: str, templates: str | Path | None = None, **context: Any) -> str:
    """A file in the folder `templates` takes the place of teamdb's own, which it can extend as teamdb/NAME."""
    if templates and not Path(templates).is_dir():
        raise TeamdbError(f"There is no folder of templates named {templates}.")
    users = jinja2.FileSystemLoader([templates] if templates else [])
    built_in = jinja2.FileSystemLoader(_TEMPLATES)
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader([users, built_in, jinja2.PrefixLoader({"teamdb": built_in})]),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": words.cell, "clock": words.clock, "spaced": words.spaced, "sha256": _sha256}
    try:
        return environment.get_template(template).render(context)
    except jinja2.TemplateError as error:
        if not templates:
            raise
        place = f"{error.filename}, line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else templates
        raise TeamdbError(f"{place}: the template cannot be filled: {error}.") from None


def _sha256(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
