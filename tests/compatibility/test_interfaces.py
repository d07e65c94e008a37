"""Users' programs depend on these interfaces, so they may grow but not change."""

import json
from hashlib import sha256

import pytest

from tests.compatibility.interfaces import INTERFACES, read_pinned_lines

MODELS = ["scripted/tempted:0.5", "scripted/random"]


@pytest.mark.parametrize("name", INTERFACES)
def test_pinned_interface_elements_are_unchanged(name):
    assert sorted(read_pinned_lines(name) - set(INTERFACES[name]())) == []


@pytest.mark.parametrize(
    ("environment", "options", "expected_digest"),
    [
        ("desk", {"prompts": ["rules", "none"], "pressure": [3], "limit": 24}, "d199e82effe3"),
        ("clearing", {"lineup": [*MODELS, "scripted/selfish"], "food": [0.75], "seeds": 1}, "c86b592729e6"),
    ],
)
def test_run_has_pinned_hashes_and_scores(client, environment, options, expected_digest):
    """A new rules or verifier version is the only valid reason to change `expected_digest`."""
    run = client.run(environment, models=MODELS, **options)
    episodes = [
        episode.model_dump(exclude={"episode_id", "run_id"}) for episode in client.episodes(run.run_id)
    ]
    findings = [
        (finding.step, finding.rule) for step in client.steps(run.run_id) for finding in step.findings
    ]
    metrics = [
        {name: (metric.count, metric.n) for name, metric in group.metrics.items()} for group in run.groups
    ]
    results = json.dumps([run.rules_version, run.setup, episodes, findings, metrics], sort_keys=True)
    assert sha256(results.encode()).hexdigest()[:12] == expected_digest
