import json

import numpy as np
import pytest
from safetensors.numpy import save_file

from tests.hub.loopback import Repo

KEY = "models/org/tablet"


def trained(folder, weights="adapter_model.safetensors", settings="adapter_config.json", **facts):
    (folder / "checkpoint-2").mkdir(parents=True)
    for place in (folder, folder / "checkpoint-2"):
        save_file({"w": np.arange(len(weights), dtype=np.float32)}, place / weights)
    base = {"name": "base", "revision": "0123", "on_hub": False}
    run = {"name": "run", "redistributable": True, "base_model": base, "outcome": {}}
    for name, content in {
        "tablet-run.json": run | facts,
        settings: {"base_model_name_or_path": "/data/me/base", "text_config": {"_name_or_path": "/data/me/text"}},
        "tokenizer_config.json": {"tokenizer_file": "/data/me/tokenizer.json", "name_or_path": "org/base"},
        "tokenizer.json": {"vocab": {"/data": 1}},
        "credentials.json": {"key": "k"},
    }.items():
        (folder / name).write_text(json.dumps(content))
    for name in ("training_args.bin", ".env", "predictions.jsonl"):
        (folder / name).write_text("/data/me")
    (folder / "README.md").write_text("---\ntags: [tablet]\n---\n# run\n")
    return folder


@pytest.fixture
def model(tmp_path):
    return trained(tmp_path / "run")


def test_only_the_model_is_sent_and_without_local_paths(hub, push, model):
    printed = push(model)
    repo = hub.repos[KEY]
    assert repo.private
    assert set(repo.files) == {
        *(".gitattributes", "README.md", "tablet-run.json", "adapter_model.safetensors", "adapter_config.json"),
        *("tokenizer.json", "tokenizer_config.json"),
    }
    assert not any(b"/data/me" in content for content in repo.files.values())
    assert json.loads(repo.files["tokenizer_config.json"])["name_or_path"] == "org/base"
    assert "checkpoint-2" in printed
    assert "users will need a copy" in printed
    assert "up to date" in push(model)


def test_a_new_model_replaces_the_old_one_in_one_commit(hub, push, model, tmp_path):
    push(model)
    repo = hub.repos[KEY]
    repo.commit(before := repo.files | {"paper.pdf": b"%PDF"})
    full = trained(tmp_path / "full", "model.safetensors", "config.json", redistributable=False)
    hub.fail_write(1)
    push(full, status=1)
    assert repo.files == before
    assert "may not be redistributed" in push(full)
    assert before.keys() - repo.files.keys() == {"adapter_model.safetensors", "adapter_config.json"}
    assert len(repo.commits) == 4


def test_someone_elses_model_is_not_overwritten(hub, push, model):
    hub.repos[KEY] = Repo(private=False)
    hub.repos[KEY].commit({"pytorch_model.bin": b"x"})
    assert "another model" in push(model, status=1)


@pytest.mark.parametrize(
    ("name", "damage", "message"),
    [
        ("tablet-run.json", lambda old: old.replace(b'"outcome": {}', b'"outcome": null'), "has not finished"),
        ("tablet-run.json", lambda old: old[:-9], "is damaged"),
        ("adapter_model.safetensors", lambda old: old[:-1], "cut short"),
        ("adapter_model.safetensors", lambda old: b"version https://example.org/a-pointer", "cut short"),
        ("adapter_model.safetensors", lambda old: b"", "cut short"),
        ("model.safetensors.index.json", lambda old: b'{"weight_map": {"w": "model-2.safetensors"}}', "is missing"),
    ],
)
def test_an_unfinished_or_damaged_model_is_refused(hub, push, model, name, damage, message):
    (model / name).touch()
    (model / name).write_bytes(damage((model / name).read_bytes()))
    assert message in push(model, status=1)
    assert not hub.repos
