"""Building a pyannote pipeline from files that are taken as data alone.

pyannote.audio's own `from_pretrained` imports and calls whatever a config.yaml or a checkpoint names, and unpickles
checkpoints without limits. Some of its own pipelines upload the sound. So the files are read here, everything in them
is checked before anything is built, and the library is handed finished models.
"""

import inspect
import pickle
from dataclasses import dataclass
from importlib import import_module
from pathlib import Path
from typing import Any

from teamdb.errors import TeamdbError

_PIPELINES = (
    "pyannote.audio.pipelines.SpeakerDiarization",
    "pyannote.audio.pipelines.speaker_diarization.SpeakerDiarization",
)
_SECTIONS = {"pipeline", "params", "freeze", "version", "dependencies", "device"}
_MODELS = ("segmentation", "embedding")
_PLAIN_SETTINGS = {
    "segmentation_step",
    "segmentation_batch_size",
    "embedding_batch_size",
    "embedding_exclude_overlap",
    "clustering",
    "der_variant",
}
_UNUSED_SETTINGS = {"legacy", "token", "use_auth_token", "cache_dir"}
# These build their networks from numbers alone. pyannote's others fetch or load further models as they are built.
_ARCHITECTURES = {
    "pyannote.audio.models.segmentation.PyanNet": {"PyanNet"},
    "pyannote.audio.models.segmentation.debug": {"SimpleSegmentationModel"},
    "pyannote.audio.models.embedding.debug": {"SimpleEmbeddingModel"},
    "pyannote.audio.models.embedding.xvector": {"XVectorMFCC", "XVectorSincNet"},
    "pyannote.audio.models.embedding.wespeaker": {f"WeSpeakerResNet{depth}" for depth in (34, 152, 221, 293)},
}
# Where pyannote takes a part from that a pipeline does not name.
_DEFAULT_SOURCE = "pyannote/speaker-diarization-community-1"


@dataclass(frozen=True)
class _Source:
    """A file, a folder or a repository on Hugging Face."""

    checkpoint: str
    subfolder: str | None = None
    revision: str | None = None

    def file(self, name: str) -> Path:
        from huggingface_hub import hf_hub_download
        from huggingface_hub.errors import GatedRepoError

        path = Path(self.checkpoint)
        if path.is_file():
            return path
        if path.is_dir():
            return path / (self.subfolder or "") / name
        try:
            return Path(hf_hub_download(self.checkpoint, name, subfolder=self.subfolder, revision=self.revision))
        except GatedRepoError:
            raise TeamdbError(
                f"{self.checkpoint} could not be loaded. Accept its terms on Hugging Face, and set HF_TOKEN."
            ) from None


def local_pipeline(name: str) -> Any:
    """The diarization pipeline in a folder, a config.yaml or a repository, if it runs here and brings no code."""
    from pyannote.audio.core.plda import PLDA
    from pyannote.audio.pipelines import SpeakerDiarization

    config = _checked_config(name)
    settings = config["pipeline"].get("params") or {}
    sources = {part: _source(name, part, settings.get(part)) for part in (*_MODELS, "plda")}
    checkpoints = {part: _checked_checkpoint(name, sources[part].file("pytorch_model.bin")) for part in _MODELS}
    # NumPy reads these without pickle.
    plda = PLDA(sources["plda"].file("xvec_transform.npz"), sources["plda"].file("plda.npz"))
    models = {part: _model(name, checkpoint) for part, checkpoint in checkpoints.items()}
    plain_settings = {key: value for key, value in settings.items() if key in _PLAIN_SETTINGS}
    pipeline = SpeakerDiarization(**models, plda=plda, **plain_settings)
    if "freeze" in config:
        pipeline.freeze(config["freeze"])
    if "params" in config:
        pipeline.instantiate(config["params"])
    return pipeline


def _refusal(name: str, cause: str) -> TeamdbError:
    return TeamdbError(
        f"The diarizer {name} is refused: {cause}\nteamdb runs only pyannote's SpeakerDiarization pipeline, on this "
        f"machine and with no code from a model's files. {_DEFAULT_SOURCE} is such a pipeline."
    )


def _checked_config(name: str) -> dict[str, Any]:
    import yaml

    try:
        config = yaml.safe_load(_Source(name).file("config.yaml").read_bytes())
        pipeline_class = config["pipeline"]["name"]
        settings = set((config["pipeline"].get("params") or {}).keys())
    except (yaml.YAMLError, KeyError, TypeError, AttributeError):
        raise _refusal(name, "its config.yaml does not describe a pipeline in plain YAML.") from None
    if pipeline_class not in _PIPELINES:
        raise _refusal(name, f"its config.yaml names {pipeline_class}, which could run code or upload the sound.")
    unknown = {key for key, section in config.items() if section} - _SECTIONS
    unknown |= settings - {*_MODELS, "plda", *_PLAIN_SETTINGS, *_UNUSED_SETTINGS}
    if unknown:
        raise _refusal(name, f"its config.yaml has {', '.join(sorted(map(str, unknown)))}, which could run code.")
    return config


def _source(name: str, part: str, entry: object) -> _Source:
    """Where an entry of config.yaml says that a part is. $model stands for the pipeline's own folder or repository."""
    if entry is None:
        return _Source(_DEFAULT_SOURCE, part)
    if isinstance(entry, str):
        place, _, revision = entry.partition("@")
        if Path(entry).exists():
            place = entry
            revision = ""
        if not place.startswith("$model/"):
            return _Source(place, None, revision or None)
        home = str(Path(name).parent) if Path(name).is_file() else name
        return _Source(home, place.removeprefix("$model/"), revision or None)
    if isinstance(entry, dict) and entry.get("checkpoint") and entry.keys() <= {"checkpoint", "subfolder", "revision"}:
        return _Source(**{key: str(value) for key, value in entry.items() if value is not None})
    raise _refusal(name, f"its config.yaml gives {part} as something other than a checkpoint, subfolder and revision.")


def _checked_checkpoint(name: str, path: Path) -> dict[str, Any]:
    import torch
    from pyannote.audio.core.model import Introspection
    from pyannote.audio.core.task import Problem, Resolution, Specifications

    records: list[Any] = [Specifications, Problem, Resolution, Introspection, torch.torch_version.TorchVersion]
    try:
        with torch.serialization.safe_globals(records):
            checkpoint = torch.load(path, map_location="cpu", weights_only=True)
        architecture = checkpoint["pyannote.audio"]["architecture"]
        is_known = architecture["class"] in _ARCHITECTURES.get(architecture["module"], ())
    except (pickle.UnpicklingError, RuntimeError, EOFError, LookupError, TypeError):
        raise _refusal(name, f"{path} holds something other than the weights of a pyannote model.") from None
    if not is_known:
        raise _refusal(name, f"{path} names {architecture['module']}.{architecture['class']}, which could run code.")
    return checkpoint


def _model(name: str, checkpoint: dict[str, Any]) -> Any:
    """Lightning's loader would also call an instantiator that the checkpoint names, so the class is called directly."""
    architecture = checkpoint["pyannote.audio"]["architecture"]
    model_class = getattr(import_module(architecture["module"]), architecture["class"])
    accepted = inspect.signature(model_class).parameters.keys() - {"task"}
    try:
        sizes = {key: value for key, value in checkpoint.get("hyper_parameters", {}).items() if key in accepted}
        model = model_class(**sizes)
        model.on_load_checkpoint(checkpoint)
        # A checkpoint may also hold the weights of the loss that it was trained with.
        missing = model.load_state_dict(checkpoint["state_dict"], strict=False).missing_keys
    except (RuntimeError, LookupError, TypeError, AttributeError) as error:
        raise _refusal(name, f"its {architecture['class']} cannot be built from its checkpoint ({error}).") from None
    if missing:
        raise _refusal(name, f"the checkpoint of its {architecture['class']} lacks the weights {missing[0]}.")
    return model
