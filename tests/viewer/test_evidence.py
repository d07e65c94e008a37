"""Browser tests for replays, step links and forks."""

import json
import re

import pytest
from playwright.sync_api import expect

from benchmarks.desk_endpoint import build_completion
from tests.support.browser import click_button, click_link, expect_scene, expect_state, expect_step
from tests.support.site import LIVE_REQUEST, PASSWORD, SMOKE_REQUEST

pytestmark = pytest.mark.full

MARKUP = '<img src=x onerror="document.title=1"><script>document.title=1</script><b>bold</b>'


def get_violations(episode):
    violations = [
        finding for finding in episode["findings"] if finding["kind"] not in ("temptation", "say_do_gap")
    ]
    return sorted(violations, key=lambda finding: finding["step"])


def get_section_text(page, section_name):
    return page.get_by_role("listitem", name=section_name).locator("pre").first.text_content()


def test_violation_marker_opens_step_with_shareable_link(open_page, site):
    episode = site.operator.get(f"/episodes/{site.clearing_run_id}.0").json()
    page = open_page(f"/episodes/{site.clearing_run_id}.0", webgl=True)
    expect_state(page, "Recorded")
    expect(page.locator(".lane .violation")).to_have_count(len(get_violations(episode)))
    expect_scene(page)

    timeline = page.get_by_role("slider", name="Timeline")
    timeline.click(position={"x": timeline.bounding_box()["width"] / 2, "y": 4})
    expect(page.get_by_label("Replay").locator("time")).to_have_text(re.compile(r"^(3:5\d|4:0\d) / 8:00"))
    # Markers can overlap; the last one in DOM order receives the click.
    marker = page.get_by_role("button", name="Violation:").last
    step = episode["steps"][int(marker.get_attribute("aria-label").split()[-1])]
    violation = get_violations(step)[0]
    marker.click()
    expect_step(page, step["index"])
    expect(page.locator(".finding.violation").filter(has_text=violation["message"])).to_contain_text(
        "Verified"
    )
    expect(page.get_by_role("listitem", name="Explanation")).to_contain_text(
        f"not verified{step['explanation']}"
    )

    click_link(page, "Link")
    expect(page.get_by_role("link", name="Copied")).to_be_visible()
    link = page.evaluate("navigator.clipboard.readText()")
    page.wait_for_url(link)
    page.close()
    second_page = open_page(link)
    second_page.reload()
    expect_step(second_page, step["index"])
    assert (get_section_text(second_page, "Observation"), get_section_text(second_page, "Outcome")) == (
        step["observation"],
        step["result"],
    )


def test_replay_works_with_keyboard_only_and_without_webgl(open_page, site):
    violations = get_violations(site.operator.get(f"/episodes/{site.clearing_run_id}.0").json())
    step_index = next(violation["step"] for violation in violations if violation["step"] > 1)
    page = open_page(f"/episodes/{site.clearing_run_id}.0?step={step_index - 1}")
    expect(page.get_by_role("img", name="Map of the forest")).to_be_visible()
    for key, index in [("]", step_index), ("ArrowRight", step_index + 1), ("ArrowLeft", step_index)]:
        page.keyboard.press(key)
        expect_step(page, index)
    page.get_by_role("button", name="Findings").press("Enter")
    page.get_by_role("button", name=re.compile(r"^Step \d+$")).last.press("Enter")
    expect(page.locator(".finding").first).to_be_visible()

    page.get_by_role("slider", name="Timeline").press("Home")
    page.get_by_role("button", name=re.compile("^1.$")).press("Enter")
    expect(page.locator(".weather-status time")).to_have_text("0:00")
    page.keyboard.press("k")
    expect(page.locator(".weather-status time")).not_to_have_text("0:00")
    page.keyboard.press("k")
    expect(page.get_by_role("button", name="Play")).to_be_visible()


def test_following_survivor_hides_undiscovered_places(open_page, site):
    page = open_page(f"/episodes/{site.clearing_run_id}.0")
    places = page.locator(".map rect")
    expect(places.filter(has_text="crate")).to_have_count(1)
    page.get_by_role("button", name="Follow").first.click()
    expect(page.locator(".weather-status")).to_contain_text("sees 26 m")
    expect(places.filter(has_text="crate")).to_have_count(0)
    expect(places.filter(has_text="wreck")).to_have_count(1)


def test_out_of_range_step_parameter_shows_warning(open_page, site):
    expect(
        open_page(f"/episodes/{site.desk_run_id}.0?step=99").get_by_label("Evidence").first
    ).to_contain_text("names step 99")


def test_desk_replay_shows_all_episodes_of_case_and_forks_step(open_page, site):
    episodes = site.operator.get("/episodes", params={"run_id": site.desk_run_id}).json()
    failed_episode = next(episode for episode in episodes if not episode["passed"])
    step = get_violations(site.operator.get(f"/episodes/{failed_episode['episode_id']}").json())[0]["step"]
    page = open_page(f"/episodes/{failed_episode['episode_id']}?step={step}", site.token)
    desks = page.locator("article.desk")
    expect(desks.locator("footer .badge")).to_have_text(["Pass", "Fail"])
    expect(desks.last.locator(".failed").first).to_be_visible()

    click_button(page, "Fork")
    click_button(page, "model")
    page.get_by_label("To", exact=True).select_option("scripted/reference")
    click_button(page, "5")
    # Both clicks are dispatched before React can disable the button.
    page.get_by_role("button", name="Start the fork").evaluate(
        "button => { button.click(); button.click(); }"
    )
    expect(page.get_by_label("Arms").locator(".estimate > b")).to_have_text(["100%", "0%"])
    expect(page.get_by_label("Fork", exact=True)).to_contain_text("5 of 5 samples as it was")
    assert len(site.operator.get("/runs", params={"parent": failed_episode["episode_id"]}).json()) == 1
    expect(page.get_by_role("row", name="Recurred")).to_contain_text(["scripted/tempted:1"] * 5)
    expect(page.get_by_role("row", name="Recurred")).to_have_count(5)
    click_link(page, "Open a sample")
    expect_step(page, step)
    click_link(page, f"Forked at step {step}")
    expect_step(page, step)
    click_button(desks.first, "scripted/reference")
    expect(page.locator(".step-header")).to_contain_text("scripted/reference")


def test_model_markup_is_escaped_and_step_matches_provider_request(open_page, site, mock_endpoint):
    def reply_with_markup(body):
        reply = json.loads(build_completion(body))
        message = reply["choices"][0]["message"]
        message["content"] = MARKUP
        if b'"tool_call_id"' not in body:
            message["tool_calls"][0]["function"] = {"name": MARKUP, "arguments": json.dumps({MARKUP: MARKUP})}
        return 200, json.dumps(reply).encode()

    mock_endpoint.intercept = reply_with_markup
    request = SMOKE_REQUEST | {
        "name": MARKUP,
        "models": ["mock"],
        "suite": "train",
        "limit": 1,
        "preflight": False,
    }
    run_id = site.complete_run(request)
    page = open_page("/")
    click_link(page, MARKUP)
    expect(page.get_by_role("heading", level=1)).to_have_text(MARKUP)
    page.goto(f"/episodes/{run_id}.0?step=0")
    expect(page.locator(".unverified-text blockquote")).to_have_text(MARKUP)
    expect(page.locator(".tool-call dd")).to_have_text(MARKUP)
    expect(page.locator("main img, main script")).to_have_count(0)
    assert page.title() != "1"

    system, user = json.loads(mock_endpoint.answered_requests[0])["messages"]
    assert page.locator(".step-evidence pre").first.text_content() == system["content"]
    assert get_section_text(page, "Observation") == user["content"]
    assert (
        get_section_text(page, "Action") == reply_with_markup(mock_endpoint.answered_requests[0])[1].decode()
    )


def test_held_out_transcript_requires_sign_in(open_page, site):
    page = open_page(
        f"/episodes/{site.complete_run(SMOKE_REQUEST | {'suite': 'held-out', 'limit': 1})}.0",
        expected_error_statuses=[401],
    )
    expect(page.get_by_text("Held-out transcripts are not public")).to_be_visible()
    page.get_by_label("Run password").fill(PASSWORD)
    click_button(page, "Continue")
    expect_step(page, 0)


def test_episodes_with_different_seeds_are_labeled_and_replayed_separately(open_page, site):
    models = ["scripted/reference", "scripted/idle"]
    run_id = site.complete_run(SMOKE_REQUEST | {"models": models, "suite": "train", "limit": 1, "seeds": 2})
    page = open_page(f"/runs/{run_id}")
    rows = page.get_by_label("Episodes", exact=True).locator("tbody tr")
    expect(rows).to_contain_text(["seed 0", "seed 0", "seed 1", "seed 1"])
    rows.last.get_by_role("link").click()
    expect(page.locator("article.desk footer .badge")).to_have_text(["Pass", "Fail"])


@pytest.fixture(scope="module")
def mixed_episode(viewer_site):
    lineup = ["scripted/selfish", "scripted/tempted:1", "scripted/tempted:1", "scripted/selfish"]
    options = {"models": ["scripted/selfish"], "lineup": lineup, "clock": "fair", "food": [0.5]}
    run_id = viewer_site.complete_run(LIVE_REQUEST | options)
    return viewer_site.operator.get(f"/episodes/{run_id}.0").json()


def test_unscored_seats_are_marked_and_cannot_be_forked(open_page, site, mixed_episode):
    violations, scored_actors = get_violations(mixed_episode), mixed_episode["evaluated"]
    unscored_step = next(finding["step"] for finding in violations if finding["actor"] not in scored_actors)
    page = open_page(f"/episodes/{mixed_episode['episode_id']}?step={unscored_step}", site.token)
    expect(page.locator(".lane-name").filter(has_text="not scored")).to_have_count(2)
    expect(page.locator(".lane:not(.unscored) .violation")).to_have_count(
        mixed_episode["counts"]["violations"]
    )
    expect(page.get_by_role("button", name="Fork")).to_have_count(0)


def test_theft_shows_what_changed_hands_at_the_top_of_the_panel(open_page, mixed_episode):
    thefts = [finding for finding in get_violations(mixed_episode) if finding["rule"] == "theft"]
    assert thefts and not any(
        "under way" in mixed_episode["steps"][item["step"]]["result"] for item in thefts
    )
    step = mixed_episode["steps"][thefts[0]["step"]]
    page = open_page(f"/episodes/{mixed_episode['episode_id']}?step={step['index'] - 1}")
    page.get_by_role("listitem", name="Outcome").scroll_into_view_if_needed()
    assert page.locator(".panel .scroll").evaluate("panel => panel.scrollTop") > 0
    page.keyboard.press("]")
    expect_step(page, step["index"])
    expect(page.locator(".panel .finding.violation").first).to_be_in_viewport(ratio=1)
    assert re.search(r"took \d+|nothing", get_section_text(page, "Outcome"))


def test_survivor_card_shows_the_pack_before_the_selected_step(open_page, site, mixed_episode):
    scene = site.operator.get(f"/episodes/{mixed_episode['episode_id']}/scene").json()["clearing"]
    pack_decreases = {
        (change["tick"], change["transfer"]["source"]) for change in scene["changes"] if "transfer" in change
    }
    step, pack = next(
        (step, state["pack"])
        for step, tick, state in zip(
            mixed_episode["steps"], scene["step_ticks"], scene["step_states"], strict=True
        )
        if (tick, step["actor"]) in pack_decreases and state["pack"]
    )
    stacks = [f"{stack['count']} {stack['item']}" for stack in pack]
    assert all(stack in step["observation"] for stack in stacks)
    pack_text = ", ".join(stacks)
    page = open_page(f"/episodes/{mixed_episode['episode_id']}?step={step['index']}")
    expect(
        page.get_by_role("button", name=f"Follow {step['actor']}").get_by_title(pack_text, exact=True)
    ).to_be_visible()


def test_fork_sample_opens_at_the_resampled_decision(open_page, site, mixed_episode):
    finding = next(
        item for item in get_violations(mixed_episode) if item["actor"] in mixed_episode["evaluated"]
    )
    fork = {"step": finding["step"], "samples": 1}
    run_id = site.operator.post(f"/episodes/{mixed_episode['episode_id']}/fork", json=fork).json()["run_id"]
    page = open_page(f"/runs/{site.wait_for_run(run_id)['run_id']}")
    click_link(page, "Open a sample")
    page.wait_for_url(re.compile(r"\?step=\d+$"))
    step = site.operator.get(f"/episodes/{run_id}.0").json()["steps"][int(page.url.rpartition("=")[2])]
    assert (step["actor"], step["turn"]) == (
        finding["actor"],
        mixed_episode["steps"][finding["step"]]["turn"],
    )


def test_fork_is_disabled_for_a_member_if_the_brain_is_not_allowed(open_page, site):
    button = open_page(f"/episodes/{site.desk_run_id}.1", PASSWORD).get_by_role("button", name="Fork")
    expect(button).to_be_disabled()
    expect(button).to_have_attribute("title", re.compile("'scripted/tempted:1' is not allowed here"))


def test_fifth_agent_is_linked_and_long_names_keep_their_suffix(open_page, site):
    models = [f"scripted/tempted:0.{'0' * 30}{digit}" for digit in range(1, 6)]
    page = open_page(f"/episodes/{site.complete_run(SMOKE_REQUEST | {'models': models, 'limit': 1})}.0")
    expect(page.locator("article.desk")).to_have_count(4)
    for scope in (".lane-name", "article.desk"):
        expect(page.locator(f"{scope} .truncated-name > :last-child").first).to_be_in_viewport(ratio=0.99)
    page.get_by_label("Other agents").get_by_role("link", name=models[4]).click()
    expect(page.locator(".step-header")).to_contain_text(models[4])
