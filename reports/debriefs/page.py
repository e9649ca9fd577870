"""A recording's debrief, and those of a whole study."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import partial
from pathlib import Path
from typing import Any

from teamdb.errors import TeamdbError
from teamdb.names import listed
from teamdb.reports.debriefs import charts, moments
from teamdb.reports.debriefs.cards import Audio, cards
from teamdb.reports.debriefs.cast import read_cast
from teamdb.reports.debriefs.findings import Finding, findings
from teamdb.reports.debriefs.folder import INDEX, check_folder, fill_folder, page_name
from teamdb.reports.debriefs.observations import Observations
from teamdb.reports.debriefs.peers import Peers
from teamdb.reports.debriefs.redaction import Redactor
from teamdb.reports.rendering.pages import check_folder_path, check_page_path, fill_template, save_page
from teamdb.segments import segments
from teamdb.store.database import Database, Row
from teamdb.store.reading.catalog import Study, find_study
from teamdb.store.reading.steady import read_steadily
from teamdb.store.reading.timelines import Recording
from teamdb.store.reading.voice_rates import refuse_mixed_voice
from teamdb.system.files import file_name
from teamdb.system.progress import Progress
from teamdb.targets import Target

log = logging.getLogger(__name__)

_MOST_RATED_CHARTS = 5
# Longer than any recording, so that segments are cut only where the rating changes.
_UNLIMITED_WINDOWS = 10**6


@dataclass(frozen=True)
class _Choices:
    """How a page is to be made. `debrief` describes each."""

    targets: list[str]
    toward: list[str]
    model: str | None
    anonymize: bool
    quotes: bool
    templates: str | Path | None
    audio: Audio | None = None
    keep: Sequence[float] = ()
    drop: Sequence[float] = ()
    notes: Mapping[float, str] = field(default_factory=dict)


def debrief(
    db: Database,
    recording: str,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    target: str | Sequence[str] | None = None,
    toward: str | Sequence[str] | None = None,
    model: str | None = None,
    anonymize: bool = False,
    quotes: bool = True,
    audio: Audio | None = None,
    keep: Sequence[float] = (),
    drop: Sequence[float] = (),
    notes: Mapping[float, str] | None = None,
    templates: str | Path | None = None,
) -> Path:
    """Write the debrief as one self-contained HTML file.

    It shows the suggestions that `explain` last stored, and runs `explain` where there are none or `toward` is given.
    Without a model that has skill, its moments come from patterns.

    Args:
        db: The connection.
        recording: The recording's name.
        out: The HTML file. Default: RECORDING-debrief.html, or with `anonymize` debrief.html.
        study: The study, where several have this recording.
        target: The targets to show. Default: all.
        toward: The wanted classes, for a target that has classes.
        model: The model whose findings are shown. Default: each target's latest.
        anonymize: Show members by role, with no names, words, team or recording.
        quotes: Show what was said.
        audio: The sound for each moment, from `teamdb.etl.audio_clips`.
        keep: Show only the moments at these times, in seconds.
        drop: Leave out the moments at these times.
        notes: The facilitator's notes, by time. One where there is no moment makes one.
        templates: A folder of templates that take the place of teamdb's.
    Returns:
        The page's path.
    """
    check_page_path(out)
    study_name = find_study(db, study, recording=recording, target=target).name
    choices = _Choices(
        targets=listed(target),
        toward=listed(toward),
        model=model,
        anonymize=anonymize,
        quotes=quotes,
        templates=templates,
        audio=audio,
        keep=keep,
        drop=drop,
        notes=notes or {},
    )
    read = partial(_single_page, db, recording=recording, choices=choices)
    page = read_steadily(db, study_name, read, recording=recording)
    default = "debrief.html" if anonymize else f"{file_name(recording)}-debrief.html"
    return save_page(Path(out or default), page)


def debrief_all(
    db: Database,
    out: str | Path | None = None,
    *,
    study: str | None = None,
    target: str | Sequence[str] | None = None,
    toward: str | Sequence[str] | None = None,
    model: str | None = None,
    anonymize: bool = False,
    quotes: bool = True,
    templates: str | Path | None = None,
) -> Path:
    """Write a debrief for each recording into a folder, with an index.

    Args:
        db: The connection.
        out: The folder. Default: STUDY-debriefs.
        study: The study, where there are several.
        target: The targets to show. Default: all.
        toward: The wanted classes, for a target that has classes.
        model: The model whose findings are shown. Default: each target's latest.
        anonymize: Name nobody in the pages or the index, and delete the pages that an earlier run left in the folder.
            Which page is whose is logged. Otherwise the index names every recording, and is for the facilitator alone.
        quotes: Show what was said.
        templates: A folder of templates that take the place of teamdb's.
    Returns:
        The index's path.
    """
    check_folder_path(out)
    study_name = find_study(db, study, target=target).name
    folder = Path(out or f"{file_name(study_name)}-debriefs")
    choices = _Choices(
        targets=listed(target),
        toward=listed(toward),
        model=model,
        anonymize=anonymize,
        quotes=quotes,
        templates=templates,
    )
    pages, whose = read_steadily(db, study_name, partial(_all_pages, db, folder=folder, choices=choices))
    fill_folder(folder, pages, anonymous=anonymize)
    if anonymize:
        for name, recording in whose.items():
            log.info("%s is the debrief of %s.", name, recording)
    return folder / INDEX


def _single_page(db: Database, study: Study, recording: str, choices: _Choices) -> str:
    # The recording may have been removed since the last attempt.
    find_study(db, study.name, recording=recording)
    refuse_mixed_voice(db, study)
    return _page(db, study, Peers(db, study), recording, choices)


def _all_pages(db: Database, study: Study, folder: Path, choices: _Choices) -> tuple[dict[str, str], dict[str, str]]:
    """By file name, each page's HTML with the index's, and the recording that each debrief is of."""
    refuse_mixed_voice(db, study)
    peers = Peers(db, study)
    check_folder(folder, [recording.name for recording in peers.recordings], anonymous=choices.anonymize)
    progress = Progress("Writing debriefs", len(peers.recordings))
    pages = {}
    whose = {}
    index_entries = []
    for number, recording in enumerate(peers.recordings, 1):
        name = page_name(number, recording.name, anonymous=choices.anonymize)
        pages[name] = _page(db, study, peers, recording.name, choices)
        whose[name] = recording.name
        shown_recording = _unnamed(recording, f"Debrief {number}") if choices.anonymize else recording
        index_entries.append((shown_recording, name))
        progress.advance()
    shown_study = replace(study, name="All teams") if choices.anonymize else study
    pages[INDEX] = fill_template("index.html", choices.templates, study=shown_study, pages=index_entries)
    return pages, whose


def _unnamed(recording: Recording, stand_in: str) -> Recording:
    """The recording as an anonymous page's template gets it, so that a user's own template cannot name it either."""
    members = [{**member, "name": None, "person": None} for member in recording.members]
    return replace(recording, name=stand_in, team=None, members=members)


def _page(db: Database, study: Study, peers: Peers, name: str, choices: _Choices) -> str:
    quotes = choices.quotes and not choices.anonymize
    if choices.audio and not quotes:
        raise TeamdbError(
            "The sound holds the team's voices and words, so it cannot go with --anonymize or --no-quotes."
        )
    recording = next(recording for recording in peers.recordings if recording.name == name)
    cast = read_cast(db, study.name, name, anonymous=choices.anonymize)
    results = findings(db, study, name, choices.targets, choices.toward, choices.model)
    observed = Observations(db, study, recording, cast)

    notes = choices.notes
    if choices.anonymize:
        redacted = Redactor(recording, cast, peers.recordings)
        notes = {start_s: redacted(note) for start_s, note in notes.items()}
        for finding in results:
            if finding.withheld:
                finding.withheld = redacted(finding.withheld)

    drafted = moments.chosen(moments.suggested(results, cast, recording.window_s), observed.moments())
    kept = moments.edited(drafted, choices.keep, choices.drop, notes, recording.duration_s)
    marked = [(moment.start_s, min(moment.end_s, moment.start_s + moments.LONGEST_SHOWN_S)) for moment in kept]
    timeline = partial(charts.timeline, cast.members, cast.utterances, marked, recording.window_s, recording.duration_s)
    shares = peers.shares(recording, cast)
    # Users' own templates rely on these names.
    return fill_template(
        "debrief.html",
        choices.templates,
        study=study,
        recording=_unnamed(recording, "this recording") if choices.anonymize else recording,
        anonymous=choices.anonymize,
        members=shares,
        timed=cast.timed,
        moments=cards(db, study.name, kept, cast, recording.duration_s, quotes=quotes, audio=choices.audio),
        went_well=observed.went_well(),
        habits=[] if choices.keep or choices.drop else list(moments.habits(results, cast)),
        findings=results,
        frames=charts.FRAMES,
        timeline=_framed(timeline),
        scores=list(_scores(study, recording, results, choices.targets)),
        shares=_framed(partial(charts.talk_shares, shares)),
        networks={title: charts.turn_network(table, nodes) for title, table, nodes in peers.networks(recording, cast)},
    )


def _framed(draw: Callable[..., Any]) -> dict[str, Any]:
    return {frame: draw(frame=frame) for frame in charts.FRAMES}


def _scores(study: Study, recording: Recording, results: list[Finding], target_names: list[str]) -> Iterator[Row]:
    """Each target's predictions with its ratings, and then ratings alone where they change through the recording."""
    rows_by_target = {
        finding.model.target: [row for row in finding.predictions if row["scope"] == "segment"]
        for finding in results
        if finding.predictions
    }
    predicted = {target.name for target in rows_by_target}
    targets = [study.target(name) for name in target_names] or list(study.targets.values())
    for target in targets:
        rated = _rated_spans(study, recording, target)
        if target.name not in predicted and len(rated) > 1 and len(rows_by_target) < _MOST_RATED_CHARTS:
            rows_by_target[target] = rated
    for target, rows in rows_by_target.items():
        chart = _framed(partial(charts.ratings, target, rows, recording.duration_s))
        yield {"target": target, "rows": rows, "chart": chart}


def _rated_spans(study: Study, recording: Recording, target: Target) -> list[Row]:
    windows = range(recording.windows)
    spans = segments(recording.name, windows, recording.rated(target), target, study.window_s, _UNLIMITED_WINDOWS)
    return [
        {"start_s": span.t * study.window_s, "end_s": (span.t + span.windows) * study.window_s, "rated": span.outcome}
        for span in spans
        if span.outcome is not None
    ]
