"""Who spoke when, from one of pyannote.audio's full pipelines. Their weights need a Hugging Face token."""

from pathlib import Path

import numpy as np

from teamdb.etl.audio.decoding import blocks
from teamdb.etl.transcription import RATE, Turn
from teamdb.etl.transcription.checkpoints import local_pipeline
from teamdb.system import hub
from teamdb.system.extras import require


def pipeline_turns(path: Path, name: str, speakers: int | None) -> list[Turn]:
    import torch

    require("pyannote.audio", "pyannote")
    with hub.loading(name, "transcribe"):
        pipeline = local_pipeline(name)
    sound = {"waveform": torch.from_numpy(np.concatenate(list(blocks(path, RATE))))[None], "sample_rate": RATE}
    diarization = pipeline.to(torch.device(hub.device()))(sound, num_speakers=speakers).speaker_diarization
    return sorted(
        Turn(round(span.start * 1000), round(span.end * 1000), label)
        for span, _, label in diarization.itertracks(yield_label=True)
    )
