"""Filling a template and writing the page."""

from pathlib import Path
from typing import Any

import jinja2

from teamdb.errors import TeamdbError
from teamdb.files import replacing
from teamdb.reports import words


def write_page(template: str, out: Path, **context: Any) -> Path:
    if out.is_file() and out.suffix.lower() not in (".html", ".htm"):
        raise TeamdbError(f"{out} exists and is not an HTML file, so it was left alone. Choose another name.")
    environment = jinja2.Environment(
        loader=jinja2.FileSystemLoader(Path(__file__).with_name("templates")),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": words.cell, "clock": words.clock, "spaced": words.spaced}
    page = environment.get_template(template).render(context)
    with replacing(out) as draft:
        draft.write_text(page, encoding="utf-8")
    return out
