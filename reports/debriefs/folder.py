"""The folder of a study's debriefs: what may be replaced in it, and what must not stay beside anonymous pages."""

import re
from collections.abc import Collection, Mapping, Sequence
from pathlib import Path

from teamdb.errors import TeamdbError, some
from teamdb.reports.rendering.pages import SUFFIXES, is_teamdbs, save_page
from teamdb.system.files import file_name

INDEX = "index.html"
# A run that was killed can leave a page's hidden draft.
_OF_A_RUN = re.compile(r"(\.[0-9a-f]{8}-)?(\d{3,}-[\w.-]+|index)\.html")


def page_name(number: int, recording: str, *, anonymous: bool) -> str:
    stem = "debrief" if anonymous else file_name(recording)
    return f"{number:03}-{stem}.html"


def check_folder(folder: Path, recordings: Sequence[str], *, anonymous: bool) -> None:
    """Refuse a folder in which a user's file would be replaced, or a named page would stay beside anonymous ones."""
    names = {INDEX, *(page_name(number, name, anonymous=anonymous) for number, name in enumerate(recordings, 1))}
    pages = _pages_in(folder)
    foreign = [page.name for page in pages if page.name in names and not is_teamdbs(page)]
    if foreign:
        raise TeamdbError(
            f"{folder} has {some(foreign)}, which teamdb does not know as its own, so nothing was written. "
            "Choose another folder."
        )
    if not anonymous:
        return
    named = [page.name for page in pages if _would_stay_named(page, recordings)]
    if named:
        raise TeamdbError(
            f"{folder} has {some(named)}, which may name people, so no anonymous pages were put there. "
            "Move what is named, or choose another folder."
        )


def fill_folder(folder: Path, pages: Mapping[str, str], *, anonymous: bool) -> None:
    """Write the pages, by file name. Anonymous ones take the place of all that an earlier run wrote."""
    if anonymous:
        for page in filter(_is_of_a_run, _pages_in(folder)):
            page.unlink()
    for name, source in pages.items():
        save_page(folder / name, source)


def _pages_in(folder: Path) -> list[Path]:
    return sorted(path for path in folder.glob("*") if path.suffix.lower() in SUFFIXES and path.is_file())


def _is_of_a_run(page: Path) -> bool:
    return bool(_OF_A_RUN.fullmatch(page.name)) and is_teamdbs(page)


def _would_stay_named(page: Path, recordings: Collection[str]) -> bool:
    """A page that was written singly or renamed may hold someone's work, so it is not deleted."""
    if _is_of_a_run(page):
        return False
    if is_teamdbs(page):
        return b"<title>Team debrief" not in page.read_bytes()
    number, _, stem = page.stem.partition("-")
    return number.isdigit() and stem in map(file_name, recordings)
