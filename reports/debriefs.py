"""A recording's debrief, and those of a whole study."""

from collections.abc import Callable, Iterator, Mapping, Sequence
from functools import partial
from pathlib import Path
from typing import Any

from teamdb.errors import TeamdbError
from teamdb.files import file_name
from teamdb.options import listed
from teamdb.progress import Progress
from teamdb.reports import debrief_charts as charts
from teamdb.reports import moments
from teamdb.reports.cards import Audio, cards
from teamdb.reports.cast import read_cast
from teamdb.reports.findings import Finding, findings
from teamdb.reports.observations import Observations
from teamdb.reports.pages import write_page
from teamdb.reports.peers import Peers
from teamdb.segments import segments
from teamdb.store.catalog import Study, find_study
from teamdb.store.database import Database, Row
from teamdb.store.timelines import Recording

_MOST_RATED_CHARTS = 5


def debrief(
    db: Database, recording: str, out: str | Path | None = None, *, study: str | None = None, **options: Any
) -> Path:
    """Write the debrief as one self-contained HTML file, and return its path. The options are those of `write`.

    It shows the suggestions that `explain` last stored, and runs `explain` where there are none or `toward` is given.
    Without a model that has skill, its moments come from patterns.
    """
    found = find_study(db, study, recording=recording, target=options.get("target"))
    default = "debrief.html" if options.get("anonymize") else f"{file_name(recording)}-debrief.html"
    return write(db, found, Peers(db, found), recording, Path(out or default), **options)


def debrief_all(db: Database, out: str | Path | None = None, *, study: str | None = None, **options: Any) -> Path:
    """Write a debrief for each recording into the folder `out`, and return the path of its index.

    The index names every recording, so it is for the facilitator alone.
    """
    found = find_study(db, study, target=options.get("target"))
    folder, peers = Path(out or f"{file_name(found.name)}-debriefs"), Peers(db, found)
    progress, pages = Progress("Writing debriefs", len(peers.recordings)), []
    for number, recording in enumerate(peers.recordings, 1):
        name = f"{number:03}-{'debrief' if options.get('anonymize') else file_name(recording.name)}.html"
        pages.append((recording, write(db, found, peers, recording.name, folder / name, **options).name))
        progress.advance()
    return write_page("index.html", folder / "index.html", options.get("templates"), study=found, pages=pages)


def write(
    db: Database,
    study: Study,
    peers: Peers,
    name: str,
    out: Path,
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
) -> Path:
    """`keep`, `drop` and `notes` name moments by their time in seconds. `audio` is from `teamdb.etl.audio_clips`."""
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
    notes = {time: cast.renamed(note) if anonymize else note for time, note in (notes or {}).items()}
    kept = moments.edited(drafted, keep, drop, notes, recording.duration_s)
    marked = [(moment.start_s, min(moment.end_s, moment.start_s + 60)) for moment in kept]
    for finding in results if anonymize else ():
        finding.withheld = finding.withheld and finding.withheld.replace(name, "this recording")
    shares = peers.shares(recording, cast)
    return write_page(
        "debrief.html",
        out,
        templates,
        study=study,
        recording=recording,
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
