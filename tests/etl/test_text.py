import json

import numpy as np
import pandas as pd
import pytest
import torch
from studies import TALK, built, column, extra, write

from teamdb import TeamdbError
from teamdb.etl import load, simulate
from teamdb.etl.features import text
from teamdb.features import GROUPS
from teamdb.learn import predict, train
from teamdb.system import extras

SMALL = "sentence-transformers/all-MiniLM-L6-v2"

pytestmark = pytest.mark.slow


@pytest.fixture(scope="module")
def alone():
    """One text's mean-pooled embedding, straight from the library."""
    transformers = extra("transformers")
    tokenizer, model = (kind.from_pretrained(SMALL) for kind in (transformers.AutoTokenizer, transformers.AutoModel))
    return torch.no_grad()(
        lambda words: model(**tokenizer(words, return_tensors="pt")).last_hidden_state[0].mean(0).numpy()
    )


def test_a_window_embeds_the_utterances_that_ended_in_it(folder, alone):
    first, straddled, last = column(
        built(folder, {"a.csv": TALK + "Ana,8,9,and a swab"}, text=SMALL), "text_embedding", "Ana"
    )
    assert np.frombuffer(first, "<f4") == pytest.approx(alone("Scalpel please and a swab"), abs=1e-4)
    assert straddled is None
    assert np.frombuffer(last, "<f4") == pytest.approx(alone("Thank you"), abs=1e-4)


def test_the_end_of_a_long_text_counts(alone):
    plain, other = text.embed(["word " * 600 + ending * 100 for ending in ("scalpel ", "holiday ")], SMALL)
    assert np.abs(plain - other).max() > 0.01


def test_embeddings_are_cached(folder, alone, monkeypatch):
    first = built(folder, {"a.csv": TALK}, text=SMALL)
    monkeypatch.setattr(text, "embed", lambda *_: pytest.fail("embedded again"))
    assert built(folder, {}, text=SMALL).digest == first.digest


def test_a_folder_that_holds_no_model_is_named(folder, tmp_path, alone):
    with pytest.raises(TeamdbError, match="could not be loaded"):
        built(folder, {"a.csv": TALK}, text=str(tmp_path))


def test_a_models_own_code_is_never_run(folder, tmp_path, alone, monkeypatch):
    monkeypatch.setattr("builtins.input", lambda _: "y")
    classes = {"AutoConfig": "own.Config", "AutoModel": "own.Model", "AutoTokenizer": ["own.Tokenizer", None]}
    config = json.dumps({"model_type": "own", "auto_map": classes})
    code = f"open({str(tmp_path / 'ran')!r}, 'w')"
    model = write(tmp_path / "model", {"config.json": config, "tokenizer_config.json": config, "own.py": code})
    with pytest.raises(TeamdbError, match="could not be loaded"):
        built(folder, {"a.csv": TALK}, text=str(model))
    assert not (tmp_path / "ran").exists()


def test_the_hubs_telemetry_is_off_even_if_it_was_imported_first(alone, monkeypatch):
    monkeypatch.setattr("huggingface_hub.constants.HF_HUB_DISABLE_TELEMETRY", False)
    headers = extra("huggingface_hub.utils").build_hf_headers
    telling = headers()["user-agent"]
    extras.require("transformers", "text")
    assert len(headers()["user-agent"]) < len(telling)


def test_every_kind_of_feature_reaches_the_model_and_can_be_chosen(db, folder, alone):
    simulate(folder, teams=3, name=folder.name)
    spans = pd.read_csv(folder / "features.csv")
    where = spans[["recording", "member"]].assign(time=spans["start"], x=spans["hnr"], y=spans["loudness"])
    doing = spans[["recording", "member", "start", "end"]].assign(action=np.where(spans["hnr"] > 8, "cut", "hold"))
    sheets = {"positions.csv": where, "actions.csv": doing, "features.csv": spans.assign(pulse=spans["hnr"] * 9)}
    load(db, write(folder, {name: table.to_csv(index=False) for name, table in sheets.items()}), text=SMALL)

    def groups(**chosen):
        train(db, "communication", study=folder.name, seeds=1, epochs=1, **chosen)
        assert predict(db, "simulated-01", study=folder.name)["expected"].notna().all()
        return set(db.query("MATCH (m:Model {study: $s}) RETURN m.features AS f", s=folder.name)["f"][0])

    assert groups() == set(GROUPS)
    assert groups(features="Text,motion") == {"text", "motion"}
    with pytest.raises(TeamdbError, match="no smell features"):
        groups(features="smell")
    for change in ("s.actions = ['saw']", "s.text_embedding = null"):
        groups()
        found = "MATCH (s:MemberState {study: $s}) WHERE s.text_embedding IS NOT NULL WITH s LIMIT 1"
        db.query(f"{found} SET {change}", s=folder.name, write=True)
        with pytest.raises(TeamdbError, match="has changed since"):
            predict(db, "simulated-01", study=folder.name)
