"""A study's pattern report."""

from collections.abc import Sequence
from functools import partial
from pathlib import Path
from typing import Any

from teamdb.behaviors import CLASSES, as_measured
from teamdb.names import listed
from teamdb.reports.rendering.pages import check_page_path, write_page
from teamdb.reports.study.contrasts import contrast_exhibits
from teamdb.reports.study.talk import Talk
from teamdb.store.database import Database
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.timelines import recordings
from teamdb.system.files import file_name


def pattern_report(
    db: Database,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    target: str | Sequence[str] | None = None,
    teams: str = "team",
    class_names: bool = False,
) -> Path:
    """Write a study's patterns, and which of them go with its ratings, as one self-contained HTML file.

    Args:
        db: The connection.
        out: The HTML file. Default: STUDY-patterns.html.
        study: The study, where there are several.
        target: The targets to set the patterns against. Default: all that have ratings.
        teams: "team", or "recording" if every recording is of a different team.
        class_names: Call behavior classes by the papers' names, and not by what was measured.
    Returns:
        The page's path.
    """
    check_page_path(out)
    name = find_study(db, study, target=target).name
    read = partial(_contents, db, target_names=listed(target), teams=teams, class_names=class_names)
    contents = read_steadily(db, name, read)
    return write_page("study.html", Path(out or f"{file_name(name)}-patterns.html"), **contents)


def _contents(db: Database, study: Study, target_names: list[str], teams: str, class_names: bool) -> dict[str, Any]:
    all_recordings = recordings(db, study.name)
    talk = Talk(db, study.name, all_recordings)
    behavior_names = {name: name if class_names else as_measured(name) for name in CLASSES}
    targets = [study.target(name) for name in target_names or study.targets]
    rated = [target.name for target in targets if any(recording.rated(target) for recording in all_recordings)]
    return {
        "study": study,
        "size": db.read("graph/study-size", study=study.name)[0],
        "minutes": sum(recording.duration_s for recording in all_recordings) / 60,
        "balance": talk.balance(),
        "transitions": talk.transitions(),
        "profiles": [talk.talk_share(), talk.ways_of_speaking(), talk.voices(behavior_names)],
        "contrasts": contrast_exhibits(db, study, rated, teams, behavior_names),
    }
