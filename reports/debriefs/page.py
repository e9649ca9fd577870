"""A recording's debrief, and those of a whole study."""

import logging
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import replace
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

log = logging.getLogger(__name__)

_MOST_RATED_CHARTS = 5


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
    """Write the debrief as one self-contained HTML file, and return its path.

    It shows the suggestions that `explain` last stored, and runs `explain` where there are none or `toward` is given.
    Without a model that has skill, its moments come from patterns.

    Args:
        out: The HTML file.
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
    """
    check_page_path(out)
    study_name = find_study(db, study, recording=recording, target=target).name
    fill = partial(_page, target=target, toward=toward, model=model, anonymize=anonymize, quotes=quotes)

    def read(current: Study) -> str:
        # The recording may have been removed since the last attempt.
        find_study(db, study_name, recording=recording)
        refuse_mixed_voice(db, current)
        peers = Peers(db, current)
        return fill(db, current, peers, recording, audio=audio, keep=keep, drop=drop, notes=notes, templates=templates)

    default = "debrief.html" if anonymize else f"{file_name(recording)}-debrief.html"
    return save_page(Path(out or default), read_steadily(db, study_name, read, recording=recording))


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
    """Write a debrief for each recording into a folder, and return the path of its index.

    Args:
        out: The folder.
        study: The study, where there are several.
        target: The targets to show. Default: all.
        toward: The wanted classes, for a target that has classes.
        model: The model whose findings are shown. Default: each target's latest.
        anonymize: Name nobody in the pages or the index, and delete the pages that an earlier run left in the folder.
            Which page is whose is logged. Otherwise the index names every recording, and is for the facilitator alone.
        quotes: Show what was said.
        templates: A folder of templates that take the place of teamdb's.
    """
    check_folder_path(out)
    study_name = find_study(db, study, target=target).name
    folder = Path(out or f"{file_name(study_name)}-debriefs")
    fill = partial(_page, target=target, toward=toward, model=model, anonymize=anonymize, quotes=quotes)

    def read(current: Study) -> tuple[dict[str, str], dict[str, str]]:
        refuse_mixed_voice(db, current)
        peers = Peers(db, current)
        check_folder(folder, [recording.name for recording in peers.recordings], anonymous=anonymize)
        progress = Progress("Writing debriefs", len(peers.recordings))
        pages, whose, entries = {}, {}, []
        for number, recording in enumerate(peers.recordings, 1):
            name = page_name(number, recording.name, anonymous=anonymize)
            pages[name] = fill(db, current, peers, recording.name, templates=templates)
            whose[name] = recording.name
            entries.append((_unnamed(recording, f"Debrief {number}") if anonymize else recording, name))
            progress.advance()
        shown_study = replace(current, name="All teams") if anonymize else current
        pages[INDEX] = fill_template("index.html", templates, study=shown_study, pages=entries)
        return pages, whose

    pages, whose = read_steadily(db, study_name, read)
    fill_folder(folder, pages, anonymous=anonymize)
    if anonymize:
        for name, recording in whose.items():
            log.info("%s is the debrief of %s.", name, recording)
    return folder / INDEX


def _unnamed(recording: Recording, stand_in: str) -> Recording:
    """The recording as an anonymous page's template gets it, so that a user's own template cannot name it either."""
    members = [{**member, "name": None, "person": None} for member in recording.members]
    return replace(recording, name=stand_in, team=None, members=members)


def _page(
    db: Database,
    study: Study,
    peers: Peers,
    name: str,
    *,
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
) -> str:
    quotes = quotes and not anonymize
    if audio and not quotes:
        raise TeamdbError(
            "The sound holds the team's voices and words, so it cannot go with --anonymize or --no-quotes."
        )
    recording = next(recording for recording in peers.recordings if recording.name == name)
    cast = read_cast(db, study.name, name, anonymous=anonymize)
    results = findings(db, study, name, listed(target), listed(toward), model)
    observed = Observations(db, study, recording, cast)
    drafted = moments.chosen(moments.suggested(results, cast, recording.window_s), observed.moments())
    notes = notes or {}
    if anonymize:
        redacted = Redactor(recording, cast, peers.recordings)
        notes = {time: redacted(note) for time, note in notes.items()}
        for finding in results:
            finding.withheld = finding.withheld and redacted(finding.withheld)
    kept = moments.edited(drafted, keep, drop, notes, recording.duration_s)
    marked = [(moment.start_s, min(moment.end_s, moment.start_s + 60)) for moment in kept]
    shares = peers.shares(recording, cast)
    return fill_template(
        "debrief.html",
        templates,
        study=study,
        recording=_unnamed(recording, "this recording") if anonymize else recording,
        anonymous=anonymize,
        members=shares,
        timed=cast.timed,
        moments=cards(db, study.name, kept, cast, recording.duration_s, quotes=quotes, audio=audio),
        went_well=observed.went_well(),
        habits=[] if keep or drop else list(moments.habits(results, cast)),
        findings=results,
        frames=charts.FRAMES,
        timeline=_framed(
            partial(charts.timeline, cast.members, cast.utterances, marked, recording.window_s, recording.duration_s)
        ),
        scores=list(_scores(study, recording, results, listed(target))),
        shares=_framed(partial(charts.talk_shares, shares)),
        networks={title: charts.turn_network(table, nodes) for title, table, nodes in peers.networks(recording, cast)},
    )


def _framed(draw: Callable[..., Any]) -> dict[str, Any]:
    return {frame: draw(frame=frame) for frame in charts.FRAMES}


def _scores(study: Study, recording: Recording, results: list[Finding], asked: list[str]) -> Iterator[Row]:
    """Each target's predictions with its ratings, and then ratings alone where they change through the recording."""
    shown = {
        f.model.target: [row for row in f.predictions if row["scope"] == "segment"] for f in results if f.predictions
    }
    predicted = {target.name for target in shown}
    for target in map(study.target, asked) if asked else study.targets.values():
        cut = segments(recording.name, range(recording.windows), recording.rated(target), target, study.window_s, 10**6)
        rated = [s for s in cut if s.outcome is not None]
        if target.name not in predicted and len(rated) > 1 and len(shown) < _MOST_RATED_CHARTS:
            shown[target] = [
                {"start_s": s.t * study.window_s, "end_s": (s.t + s.windows) * study.window_s, "rated": s.outcome}
                for s in rated
            ]
    for target, rows in shown.items():
        yield {
            "target": target,
            "rows": rows,
            "chart": _framed(partial(charts.ratings, target, rows, recording.duration_s)),
        }
