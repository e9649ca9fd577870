"""From a study's files to its graph."""

from typing import TYPE_CHECKING

from teamdb import lazy

if TYPE_CHECKING:
    from teamdb.etl.audio.clips import audio_clips
    from teamdb.etl.live.feed import follow
    from teamdb.etl.loading import load
    from teamdb.etl.preview import check
    from teamdb.etl.simulator.study import simulate
    from teamdb.etl.transcription.transcript import transcribe

__all__ = ["audio_clips", "check", "follow", "load", "simulate", "transcribe"]
__getattr__ = lazy.exports(
    __name__,
    {
        "audio_clips": "audio.clips",
        "follow": "live.feed",
        "check": "preview",
        "load": "loading",
        "simulate": "simulator.study",
        "transcribe": "transcription.transcript",
    },
)
