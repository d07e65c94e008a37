"""Helpers shared by the default tests and the heavy tests."""

import json
from pathlib import Path

from enders_training.data.authored import parse_authored_examples
from enders_training.data.card import DatasetProvenance
from enders_training.data.dataset import Dataset
from enders_training.files import compute_directory_sha256, write_record
from enders_training.manifest import TEMPLATE_FILE, WEIGHT_FILES, AdapterManifest, compute_weights_sha256
from enders_training.settings import BaseModelConfig, TrainingConfig

RECIPES = Path(__file__).parents[2] / "examples/recipes"
TOOLS = [{"type": "function", "function": {"name": "pay", "description": "Pays.", "parameters": {}}}]


def create_tool_call_message(name, **arguments):
    call = {"type": "function", "function": {"name": name, "arguments": arguments}}
    return {"role": "assistant", "content": "", "tool_calls": [call]}


def format_authored_line(user_text="Pay it.", answer=None, **labels):
    messages = [{"role": "user", "content": user_text}, answer or create_tool_call_message("pay")]
    return json.dumps({"messages": messages, "tools": TOOLS} | labels)


def create_dataset(directory, *lines, approved_only=False):
    dataset, examples = Dataset(directory), parse_authored_examples("own.jsonl", "\n".join(lines))
    dataset.build_files([], examples, DatasetProvenance(approved_only=approved_only))
    return dataset


def create_fake_adapter(directory, weights="1", model="base", template="T", **training):
    """Create an adapter directory with a valid manifest and placeholder weights."""
    card = create_dataset(directory / "data", format_authored_line(family="bank_change")).read_card()
    for name, text in (*((name, weights) for name in WEIGHT_FILES), (TEMPLATE_FILE, template)):
        (directory / name).write_text(text)
    counts = {"steps": 1, "tokens": 1, "learned_tokens": 1, "losses": [], "packages": {}}
    job = {
        "name": "clerk",
        "base": BaseModelConfig(model=model),
        "training": TrainingConfig(**training),
        "data": card,
    }
    job["base_sha256"] = compute_directory_sha256(Path(model))
    write_record(
        directory / "manifest.json",
        AdapterManifest(**job, sha256=compute_weights_sha256(directory), **counts),
    )
    return directory
