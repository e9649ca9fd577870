from .audio.clips import audio_clips as audio_clips
from .live.feed import follow as follow
from .loading import load as load
from .preview import check as check
from .simulator.study import simulate as simulate
from .transcription.transcript import transcribe as transcribe
