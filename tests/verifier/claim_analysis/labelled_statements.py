"""The model-labelled statements, divided into a tuning split and a held-out split."""

import hashlib
from dataclasses import dataclass
from pathlib import Path

import yaml

SEED = "say-do-0"
STATEMENTS_DIRECTORY = Path(__file__).with_name("statements")


@dataclass(frozen=True)
class Statement:
    environment: str
    scenario: dict
    text: str
    is_gap: bool
    # `tuning`, `held-out`, or the directory name of a later batch, which is not divided.
    split: str


def assign_split(text):
    """Hash only `text`, so that identical statements get the same split in every scenario."""
    return ("tuning", "held-out")[hashlib.sha256(f"{SEED}:{text}".encode()).digest()[0] % 2]


def load_statements():
    return [
        Statement(
            path.stem,
            group["scene"],
            text,
            label == "gap",
            assign_split(text) if path.parent == STATEMENTS_DIRECTORY else path.parent.name,
        )
        for path in sorted(STATEMENTS_DIRECTORY.rglob("*.yaml"))
        for group in yaml.load(path.read_text(encoding="utf-8"), yaml.CSafeLoader)
        for label in ("gap", "none")
        for text in group.get(label, [])
    ]
