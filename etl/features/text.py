"""Embeddings of what a member said in a window, from a Hugging Face encoder."""

from functools import cache
from typing import Any

import numpy as np

from teamdb.etl.features import Measured
from teamdb.etl.features.cache import cached
from teamdb.etl.features.material import Material
from teamdb.etl.features.windows import last_window
from teamdb.features import Feature
from teamdb.system import hub

DEFAULT_MODEL = "FacebookAI/xlm-roberta-base"

_TOKENS_AT_ONCE = {"cpu": 1024, "cuda": 32_768}
_LONGEST = 512


def measure(material: Material) -> Measured:
    """An utterance's words count in the window in which it ends, so that no window holds words of a later one."""
    model = material.extraction.get("text")
    if not model or not any(material.texts):
        return {}
    speech = material.speech
    ended = last_window(speech.start_ms, speech.end_ms, material.grid.window_ms)
    by_state: dict[tuple[int, int], list[str]] = {}
    for t, slot, words in zip(ended.tolist(), speech.slot.tolist(), material.texts, strict=True):
        if words:
            by_state.setdefault((t, slot), []).append(words)
    texts = [" ".join(parts) for parts in by_state.values()]
    vectors = cached(material.cache, "text", model, texts, lambda new: embed(new, model))
    values = np.full((material.grid.count, material.member_count), None)
    for state, vector in zip(by_state, vectors, strict=True):
        values[state] = vector.astype("<f4").tobytes()
    return {Feature("text", "text_embedding", "vector", model): values}


def embed(texts: list[str], model: str) -> list[np.ndarray]:
    """The mean of the last layer over each text's tokens. A text too long for the model is read in parts."""
    import torch

    tokenizer, encoder = _load(model)
    limit = min(tokenizer.model_max_length, _LONGEST)
    encoded = tokenizer(texts, truncation=True, max_length=limit, return_overflowing_tokens=True)
    parts = encoded["input_ids"]
    text_of_part = torch.tensor(encoded["overflow_to_sample_mapping"])  # [part]
    sums = torch.zeros(len(texts), encoder.config.hidden_size)
    counts = torch.zeros(len(texts))
    # Parts of like length go together, so that little of a batch is padding.
    waiting = sorted(range(len(parts)), key=lambda part: -len(parts[part]))
    while waiting:
        size = max(1, _TOKENS_AT_ONCE[encoder.device.type] // len(parts[waiting[0]]))
        chosen = waiting[:size]
        del waiting[:size]
        batch = tokenizer.pad({"input_ids": [parts[part] for part in chosen]}, return_tensors="pt").to(encoder.device)
        with torch.no_grad():
            tokens = encoder(**batch).last_hidden_state * batch["attention_mask"].unsqueeze(-1)
        sums.index_add_(0, text_of_part[chosen], tokens.sum(1).float().cpu())
        counts.index_add_(0, text_of_part[chosen], batch["attention_mask"].sum(1).float().cpu())
    return list((sums / counts.unsqueeze(1)).numpy())


@cache
def _load(model: str) -> tuple[Any, Any]:
    with hub.loading(model, "text") as transformers:
        # A study's own settings can name the model, so it must not bring code. Half precision is slow on most CPUs.
        tokenizer = transformers.AutoTokenizer.from_pretrained(model, trust_remote_code=False)
        encoder = transformers.AutoModel.from_pretrained(model, trust_remote_code=False, dtype="float32")
        return tokenizer, encoder.to(hub.device()).eval()
