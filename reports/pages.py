"""Filling a template and writing the page."""

import base64
import hashlib
from pathlib import Path
from typing import Any

import jinja2

from teamdb.errors import TeamdbError
from teamdb.files import replacing
from teamdb.reports import words

_TEMPLATES = Path(__file__).with_name("templates")


def write_page(template: str, out: Path, templates: str | Path | None = None, **context: Any) -> Path:
    """A file in the folder `templates` takes the place of teamdb's own, which it can extend as teamdb/NAME."""
    if out.is_file() and out.suffix.lower() not in (".html", ".htm"):
        raise TeamdbError(f"{out} exists and is not an HTML file, so it was left alone. Choose another name.")
    if templates and not Path(templates).is_dir():
        raise TeamdbError(f"There is no folder of templates named {templates}.")
    own = jinja2.FileSystemLoader(_TEMPLATES)
    loaders = [jinja2.FileSystemLoader([templates] if templates else []), own, jinja2.PrefixLoader({"teamdb": own})]
    environment = jinja2.Environment(
        loader=jinja2.ChoiceLoader(loaders),
        autoescape=True,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters |= {"cell": words.cell, "clock": words.clock, "spaced": words.spaced, "sha256": _sha256}
    try:
        page = environment.get_template(template).render(context)
    except jinja2.TemplateError as error:
        if not templates:
            raise
        place = f"{error.filename}, line {error.lineno}" if isinstance(error, jinja2.TemplateSyntaxError) else templates
        raise TeamdbError(f"{place}: the template cannot be filled: {error}.") from None
    with replacing(out) as draft:
        draft.write_text(page, encoding="utf-8")
    return out


def _sha256(text: str) -> str:
    return base64.b64encode(hashlib.sha256(text.encode()).digest()).decode()
