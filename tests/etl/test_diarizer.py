"""Pipelines in local folders. Whatever would run code makes a marker file, and does nothing else."""

import sys
from pathlib import Path

import numpy as np
import pytest
import torch
import yaml
from studies import extra

from teamdb import TeamdbError
from teamdb.etl.transcription.pipeline import pipeline_turns
from teamdb.system.extras import require


class MakesMarker:
    def __init__(self, marker):
        self.marker = marker

    def __reduce__(self):
        return Path.touch, (self.marker,)


@pytest.fixture(scope="module")
def checkpoints():
    """Small untrained models, saved as pyannote saves them. The first hears one speaker throughout."""
    extra("pyannote.audio")
    require("pyannote.audio", "pyannote")
    from pyannote.audio.core.task import Problem, Resolution, Specifications
    from pyannote.audio.models.embedding import XVectorSincNet
    from pyannote.audio.models.segmentation import PyanNet

    segmentation, embedding = PyanNet(lstm={"hidden_size": 4, "num_layers": 1}), XVectorSincNet(dimension=8)
    segmentation.specifications = Specifications(
        Problem.MONO_LABEL_CLASSIFICATION, Resolution.FRAME, 5, classes=["a", "b"], powerset_max_classes=2
    )
    embedding.specifications = Specifications(Problem.REPRESENTATION, Resolution.CHUNK, 2)
    saved = {}
    for part, model in {"segmentation": segmentation, "embedding": embedding}.items():
        model.setup()
        saved[part] = {"state_dict": model.state_dict(), "hyper_parameters": dict(model.hparams)}
        model.on_save_checkpoint(saved[part])
    saved["segmentation"]["state_dict"]["classifier.bias"][1] = 100
    return saved


@pytest.fixture
def diarize(checkpoints, shared, tmp_path, monkeypatch):
    """Runs a pipeline with these changes. Importing the module `brought` makes the marker."""
    (tmp_path / "brought.py").write_text(f"open({str(tmp_path / 'marker')!r}, 'w').close()\nclass Thing: ...")
    monkeypatch.syspath_prepend(tmp_path)

    def run(*, name="pyannote.audio.pipelines.SpeakerDiarization", settings=(), sections=(), embedding=()):
        for part, checkpoint in checkpoints.items():
            (tmp_path / part).mkdir()
            torch.save(
                checkpoint | dict(embedding if part == "embedding" else ()), tmp_path / part / "pytorch_model.bin"
            )
        (tmp_path / "plda").mkdir()
        np.savez(tmp_path / "plda/xvec_transform.npz", mean1=np.zeros(8), mean2=np.zeros(8), lda=np.eye(8))
        np.savez(tmp_path / "plda/plda.npz", mu=np.zeros(8), tr=np.eye(8), psi=np.ones(8))
        parts = {part: f"$model/{part}" for part in (*checkpoints, "plda")}
        config = {
            "dependencies": {"pyannote.audio": "4.0.0"},
            "pipeline": {"name": name, "params": {**parts, "segmentation_step": 0.9, **dict(settings)}},
            "params": {
                "clustering": {"threshold": 0.6, "Fa": 0.07, "Fb": 0.8},
                "segmentation": {"min_duration_off": 0},
            },
        }
        (tmp_path / "config.yaml").write_text(yaml.safe_dump(config | dict(sections)))
        return pipeline_turns(shared / "audio/sample.wav", str(tmp_path), None)

    yield run
    assert "brought" not in sys.modules
    assert not (tmp_path / "marker").exists()


def test_a_sound_pipeline_runs_and_its_checkpoints_instantiator_does_not(diarize, checkpoints):
    sizes = checkpoints["embedding"]["hyper_parameters"] | {"_instantiator": "brought.Thing"}
    turns = diarize(embedding={"hyper_parameters": sizes})
    assert sum(turn.end_ms - turn.start_ms for turn in turns) == pytest.approx(30_000, abs=2_000)


@pytest.mark.parametrize(
    ("changes", "cause"),
    [
        ({"name": "brought.Thing"}, "names brought.Thing"),
        ({"name": "pyannote.audio.pipelines.pyannoteai.Hosted"}, "upload the sound"),
        ({"sections": {"preprocessors": {"audio": {"name": "brought.Thing"}}}}, "has preprocessors"),
        ({"settings": {"augmentation": "brought.Thing"}}, "has augmentation"),
        ({"settings": {"embedding": {"checkpoint": ".", "hparams_file": "a.yaml"}}}, "gives embedding"),
        ({"embedding": {"pyannote.audio": {"architecture": {"module": "brought", "class": "Thing"}}}}, "brought.Thing"),
        ({"embedding": {"state_dict": {}}}, "lacks the weights"),
    ],
)
def test_what_a_pipeline_names_is_checked_first(diarize, changes, cause):
    with pytest.raises(TeamdbError, match=cause):
        diarize(**changes)


def test_a_checkpoint_is_read_as_weights_alone(diarize, tmp_path):
    with pytest.raises(TeamdbError, match="other than the weights"):
        diarize(embedding={"callbacks": MakesMarker(tmp_path / "marker")})
