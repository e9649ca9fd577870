"""Coverage-guided fuzzing of the readers: any bytes must load, or be refused with a message. It needs atheris.

    uv run --with atheris python benchmarks/fuzz.py TARGET [SECONDS]

SECONDS are of processor time. It goes on past a crash, and prints each kind once with an input that shows it.
"""

import json
import logging
import os
import signal
import sys
import tempfile
import time
import traceback
import warnings
from collections import Counter
from pathlib import Path

import atheris

with atheris.instrument_imports(include=["teamdb"], enable_loader_override=False):
    from teamdb.errors import TeamdbError
    from teamdb.etl.intake.settings import Settings
    from teamdb.etl.live.arrivals import Arrivals
    from teamdb.etl.live.transcript import GrowingTranscript
    from teamdb.etl.prepare import prepare

TALK = "speaker,start,end,text\nAna,0,4.5,Hello\nBo,3,20,Yes?\n"
CAPTIONS = "WEBVTT\n\n1\n00:00.000 --> 00:04.500\nAna: Hello\n\n00:00:05,000 --> 00:00:06,000\n<v Bo>Yes</v>\n"
# For each target, the files that take its bytes in turn, each with an input to start from.
TARGETS = {
    "captions": {"a.vtt": CAPTIONS, "a.srt": "1\n00:00:01,000 --> 00:00:02,000\n[Ana]: Hello\n"},
    "table": {
        "a.csv": 'Title\nWho;Start time;End time;Text;to;code\nAna;0:00:01,5;1m 3s;"a;b";Bo;7\nBo;2;3;;all;x\n',
        "a.tsv": "speaker\ttime\ttext\nAna\t01/03/2024 14:05:30\tHi\nBo\t2024-03-01T14:06:00Z\tYes\n",
    },
    "chat": {"a.txt": "[1/3/24, 2:05:30 PM] Ana: Hi\n14:06:01 From Bo to Everyone : Yes\n[14:07] <Cy> no\nmore\n"},
    "nist": {
        "a.rttm": "SPEAKER a 1 0.5 4 <NA> <NA> Ana <NA> <NA>\nSPEAKER a 1 3 2e1 <NA> <NA> Bo <NA> <NA>\n",
        "a.stm": "a 1 Ana 0.5 4 <o,f0> Hello\na 1 Bo 3 20 Yes\n",
    },
    "json": {
        "a.json": '{"segments": [{"start": 0, "end": 4.5, "speaker": "A", "text": "Hi", "words": [{"word": "Hi"}]}]}',
        "b.json": '{"results": {"speaker_labels": {"segments": [{"start_time": "0", "end_time": "2", '
        '"speaker_label": "A"}]}, "items": [{"start_time": "1", "alternatives": [{"content": "Hi"}]}]}}',
    },
    "tiers": {
        "a.eaf": '<ANNOTATION_DOCUMENT VERSION="3.0" xsi:noNamespaceSchemaLocation="EAFv3.0.xsd" '
        'xmlns:xsi="http://www.w3.org/2001/XMLSchema-instance"><HEADER/>'
        '<TIME_ORDER><TIME_SLOT TIME_SLOT_ID="t1" TIME_VALUE="0"/>'
        '<TIME_SLOT TIME_SLOT_ID="t2" TIME_VALUE="900"/></TIME_ORDER><TIER TIER_ID="Ana" PARTICIPANT="Ana">'
        '<ANNOTATION><ALIGNABLE_ANNOTATION ANNOTATION_ID="a1" TIME_SLOT_REF1="t1" TIME_SLOT_REF2="t2">'
        "<ANNOTATION_VALUE>Hi</ANNOTATION_VALUE></ALIGNABLE_ANNOTATION></ANNOTATION></TIER>"
        '<TIER TIER_ID="act" PARENT_REF="Ana"><ANNOTATION><REF_ANNOTATION ANNOTATION_ID="a2" ANNOTATION_REF="a1">'
        "<ANNOTATION_VALUE>x</ANNOTATION_VALUE></REF_ANNOTATION></ANNOTATION></TIER></ANNOTATION_DOCUMENT>",
        "a.TextGrid": 'File type = "ooTextFile"\nObject class = "TextGrid"\n\n0\n2\n<exists>\n1\n"IntervalTier"\n'
        '"Ana"\n0\n2\n2\n0\n1\n"Hi"\n1\n2\n""\n',
    },
    "sheets": {
        "members.csv": "member,role,team,leader,joined,left\nAna,nurse,t,yes,0,30\nBo,,t,no,,\n",
        "ratings.csv": "recording,rater,start,end,quality,phase\na,r,0,15,4,x\na,s,0:15,0:20,-99,y\n",
        "features.csv": "member,start,end,loudness,kind\nAna,0,15,0.5,x\n",
        "positions.csv": "member,time,x,y\nAna,0,1,2\nAna,1,2,3\n",
        "actions.csv": "member,start,end,action,object\nAna,0,3,hold,saw\n",
        "spans.csv": "start,end\n0,30\n",
        "study.toml": 'window_s = 15\nmissing = [-99]\n[columns]\ntext = "text"\n[targets.q]\nscale = [1, 7]\n',
    },
    "live": {"csv": TALK, "vtt": CAPTIONS},
}


def attempt(folder: Path, target: str, data: bytes) -> None:
    """The first byte chooses the file."""
    name = list(TARGETS[target])[data[0] % len(TARGETS[target])]
    if target == "live":
        transcript = GrowingTranscript("input", None, Settings())
        arrivals = Arrivals(None, 15, Settings())
        for start in range(1, len(data), 40):
            arrivals(transcript.add(data[start : start + 40]))
        arrivals(transcript.add(b"", last=True) + transcript.whole())
        return
    for old in folder.iterdir():
        old.unlink()
    if target == "sheets":
        (folder / "a.csv").write_text(TALK)
    (folder / name).write_bytes(data[1:])
    for graph in prepare(folder, {}).graphs:
        assert graph.digest
        json.dumps(graph.utterances + graph.members, ensure_ascii=False).encode()


def time_out(*_: object) -> None:
    raise TimeoutError


def kind_of(error: Exception) -> str:
    """Crashes are told apart by their type and the last line of teamdb's that they pass."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "site-packages" not in frame.filename]
    return f"{type(error).__name__} at {Path(frames[-1].filename).name}:{frames[-1].lineno}"


def main(target: str, seconds: int = 600) -> None:
    logging.disable()
    warnings.simplefilter("ignore")
    scratch = tempfile.TemporaryDirectory()
    outcomes = Counter()
    until = time.process_time() + seconds
    corpus = Path(scratch.name, "corpus")
    folder = Path(scratch.name, "study")
    corpus.mkdir()
    folder.mkdir()
    for number, text in enumerate(TARGETS[target].values()):
        (corpus / str(number)).write_bytes(bytes([number]) + text.encode())
    signal.signal(signal.SIGVTALRM, time_out)

    def try_input(data: bytes) -> None:
        signal.setitimer(signal.ITIMER_VIRTUAL, 10)
        try:
            attempt(folder, target, data or b"\0")
            outcomes["loaded"] += 1
        except TeamdbError:
            outcomes["refused"] += 1
        except Exception as error:
            kind = kind_of(error)
            outcomes[kind] += 1
            if outcomes[kind] == 1:
                print(f"{kind}: {str(error)[:100]}\n  {data!r}", flush=True)
        signal.setitimer(signal.ITIMER_VIRTUAL, 0)
        if outcomes.total() % 2000 == 0:
            print(f"{time.process_time():.0f} s", dict(outcomes), file=sys.stderr, flush=True)
        if time.process_time() > until:
            print(target, dict(outcomes), flush=True)
            scratch.cleanup()
            os._exit(len(outcomes) > 2)

    atheris.Setup([sys.argv[0], str(corpus), "-max_len=1024", "-verbosity=0", "-timeout=36000"], try_input)
    atheris.Fuzz()


if __name__ == "__main__":
    main(sys.argv[1], *map(int, sys.argv[2:]))
