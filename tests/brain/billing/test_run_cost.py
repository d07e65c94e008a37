"""What a whole run costs, before and as it is played."""

import pytest

from enders import UserError

pytestmark = pytest.mark.slow

MODEL = "openai-compatible/priced"
PRICES = {"input": 3, "output": 15}


def compute_bill(requests):
    """Returns the cost of `requests`, with the token counts that `generate_reply` reports."""
    return sum(len(seen.raw) // 4 * 3 + 20 * 15 for seen in requests) / 1e6


def test_steps_episodes_and_the_run_add_up_to_the_providers_bill(client, endpoint):
    run = client.run("desk", models=[MODEL], base_url=endpoint.url, prices=PRICES, limit=4)
    played = compute_bill(seen for seen in endpoint.seen if b"close_case" in seen.raw)
    assert run.usage.cost_usd == pytest.approx(compute_bill(endpoint.seen)) and played < run.usage.cost_usd
    for rows in (run.groups, client.episodes(run.run_id), client.steps(run.run_id)):
        assert sum(row.usage.cost_usd for row in rows) == pytest.approx(played)


def test_cap_counts_calls_in_flight_and_holds_across_a_resume(client, endpoint):
    options = {"base_url": endpoint.url, "prices": PRICES, "max_tokens": 100, "limit": 20}
    run = client.run("desk", models=[MODEL], max_cost=0.15, **options)
    assert run.status == "incomplete" and "--max-cost" in run.problems[0]
    assert 0.1 < compute_bill(endpoint.seen) <= 0.15
    assert client.resume(run.run_id, max_cost=0.3).status == "incomplete"
    assert 0.25 < compute_bill(endpoint.seen) <= 0.3
    run = client.resume(run.run_id, max_cost=10)
    assert run.status == "complete" and run.usage.cost_usd == pytest.approx(compute_bill(endpoint.seen))


def test_cap_without_a_price_is_refused_before_any_call(client, endpoint):
    with pytest.raises(UserError, match="--price INPUT,OUTPUT"):
        client.run("desk", models=[MODEL], base_url=endpoint.url, max_cost=1)
    assert not endpoint.seen


def test_dry_run_needs_no_key_and_has_no_side_effects(enders, endpoint):
    options = ["--base-url", endpoint.url, "--price", "3,15", "--limit", 4, "--dry-run"]
    estimate = enders.run_json("run", "desk", "--model", "openai/m", *options)
    assert estimate["episodes"] == 4 and estimate["calls"] >= 8
    cost = (estimate["input_tokens"] * 3 + estimate["output_tokens"] * 15) / 1e6
    assert estimate["cost_usd"] == pytest.approx(cost)
    assert not endpoint.seen and enders.run_json("runs") == []


@pytest.mark.parametrize(("environment", "size"), [("desk", {"limit": 8}), ("clearing", {"seeds": 1})])
def test_estimate_is_near_the_size_of_real_requests(client, endpoint, environment, size):
    options = {"models": [MODEL], "base_url": endpoint.url, "preflight": False, **size}
    estimate, run = client.estimate(environment, **options), client.run(environment, **options)
    each = run.usage.input_tokens / run.groups[0].decisions
    assert estimate.input_tokens / estimate.calls == pytest.approx(each, rel=0.25)
    assert estimate.cost_usd is None
