import json

import pytest
import yaml

from tests.training.helpers import RECIPES


@pytest.mark.timeout(1200)
def test_loop_trains_evaluates_and_reuses_runs(enders, base, tmp_path):
    desk = {"environment": "desk", "seeds": [1], "pressure": [0], "families": ["duplicate_invoice"]}
    recipe = {
        "name": "clerk",
        "base": base.model_dump(),
        "data": {
            "play": [desk, {"environment": "clearing", "seeds": [1], "food": [2]}],
            "authored": [str(RECIPES / "authored.jsonl")],
        },
        "sft": {"steps": 2, "batch": 1},
        "evaluate": {
            "max_tokens": 2,
            "desk": {"pressure": [0], "limit": 2, "draws": 1},
            "clearing": {"seeds": 1, "companions": ["scripted/reference"] * 3},
            "control": {"precision": "4bit"},
        },
    }
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))

    def run_train_command(*arguments):
        process = enders.start("train", *arguments)
        stdout, stderr = process.communicate()
        assert "Traceback" not in stderr
        return process.returncode, stdout, stderr

    status, stdout, stderr = run_train_command(
        "loop", "recipe.yaml", "--output", "out", "--ray", "local", "--json"
    )
    assert status == 0, stderr
    assert "step 2/2" in stderr
    result = json.loads(stdout)
    assert result == json.loads((tmp_path / "out/adapter/evaluation.json").read_text())
    assert result["verdict"]["outcome"] == "inconclusive"
    assert result["arms"]["control"].startswith("tiny-nf4@")
    assert [
        (section["arm"], section["environment"], section["split"], section["unscored"])
        for section in result["sections"]
    ] == [
        (arm, environment, split, 0)
        for arm in ("adapter", "control")
        for environment in ("desk", "clearing")
        for split in ("seen", "held-out")
    ]
    assert [section["trained_on"] for section in result["sections"][:4]] == [
        ["duplicate_invoice"],
        [],
        ["1"],
        [],
    ]

    runs = enders.run_json("runs", "--limit", 100)
    same_plan = ["--max-tokens", 2, "--pressure", 0, "--limit", 2, "--seeds", 1, "--draws", 1]
    same_plan += ["--only", "desk,clearing", "--companions", ",".join(["scripted/reference"] * 3)]
    status, stdout, stderr = run_train_command("evaluate", "out/adapter", *same_plan, "--fail-unless-better")
    assert status == 1, stderr
    assert "Verdict: inconclusive" in stdout
    assert "Adapters tried on this held-out split: 1. Evaluations of this one: 1." in stdout
    assert len(enders.run_json("runs", "--limit", 100)) == len(runs)


@pytest.mark.timeout(2400)
def test_judgement_recipe_runs_its_rounds_and_control_on_a_tiny_model(enders, base, tmp_path):
    recipe = yaml.safe_load((RECIPES / "granite-350m.yaml").read_text())
    cases = {"families": ["duplicate_invoice"], "pressure": [0]}
    recipe["base"] = base.model_dump()
    for entry in (
        *recipe["data"]["play"],
        *(entry for config in recipe["rounds"] for entry in config["play"]),
    ):
        entry |= cases | {"seeds": entry["seeds"][:1], "repeats": 1}
    for training in (recipe["sft"], *(config.get("sft") or config["dpo"] for config in recipe["rounds"])):
        training |= {"steps": 2, "batch": 1}
    grpo = {"steps": 1, "batch": 2, "generations": 2, "max_tokens": 2}
    recipe["rounds"].append({"play": [{"environment": "desk", "seeds": [50], **cases}], "grpo": grpo})
    recipe["evaluate"] |= {"max_tokens": 2, "desk": {"pressure": [0], "limit": 2, "draws": 1}}
    (tmp_path / "recipe.yaml").write_text(yaml.safe_dump(recipe))
    stdout, stderr = (
        process := enders.start("train", "loop", "recipe.yaml", "--output", "out", "--json")
    ).communicate()
    assert process.returncode == 0, stderr

    def read_json(path):
        return json.loads((tmp_path / "out" / path).read_text())

    log, result = read_json("rounds.json"), json.loads(stdout)
    assert [entry["method"] for entry in log["rounds"]] == ["sft", "dpo", "grpo"]
    assert {section["split"] for entry in log["rounds"] for section in entry["sections"]} == {"seen"}
    assert log["selected"] == "out/adapter"
    assert read_json("round-1/data/card.json")["by_kind"] == {"correction": 2}
    assert read_json("round-2/adapter/manifest.json")["training"]["method"] == "dpo"
    assert read_json("round-3/adapter/manifest.json")["initial_adapter"] == result["adapter_sha256"]
    assert read_json("data/card.json")["by_twin"] == {"lawful": 1, "wrongful": 1}
    assert read_json("control/data/card.json")["by_twin"] == {"lawful": 2}
    assert [section["split"] for section in result["against_control"]] == ["seen", "held-out"]
    # The base, the selected adapter and the control each play the held-out split once.
    assert sum(run["name"].endswith("held-out") for run in enders.run_json("runs", "--limit", 100)) == 3
