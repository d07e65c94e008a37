"""Browser tests for playing an episode as a visitor."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link, expect_state
from tests.support.commands import wait_until
from tests.support.site import PASSWORD, VISITOR_REQUEST, launch_run

pytestmark = pytest.mark.full

SPEECH_MARKUP = "<i>hello</i> <img src=x>"


def test_visitor_joins_acts_reloads_and_opens_replay(open_page, site):
    host_page = open_page("/launch", PASSWORD, expected_error_statuses=[423])
    host_page.get_by_role("button", name="The Clearing").click()
    click_button(host_page, "A mixed camp")
    host_page.get_by_label("Seat 4", exact=True).select_option("human/visitor")
    click_button(host_page, "Start the run")
    click_link(host_page, "Watch")
    expect_state(host_page, "Live")
    episode_id = host_page.url.rpartition("/")[2]

    page = open_page("/")
    click_button(page, "Take a seat")
    title = page.get_by_role("heading", level=1)
    expect(title).to_contain_text("You are")
    survivor_id = title.text_content().split()[-1]
    expect(host_page.get_by_text("A visitor is playing in this world")).to_be_visible()
    expect(page.locator(".map rect").filter(has_text="crate")).to_have_count(0)

    def find_steps(action):
        steps = site.operator.get(f"/episodes/{episode_id}").json()["steps"]
        return [step for step in steps if (step["actor"], step["action"]["name"]) == (survivor_id, action)]

    page.get_by_label("text", exact=True).fill(SPEECH_MARKUP)
    click_button(page, "Do it")
    [speech_step] = wait_until(lambda: find_steps("say"))
    assert (speech_step["status"], speech_step["action"]["arguments"]["text"]) == ("done", SPEECH_MARKUP)

    for text in ("one", "two", "three"):
        page.get_by_label("text", exact=True).fill(text)
        with page.expect_response("**/seat/actions"):
            click_button(page, "Do it")
    wait_until(lambda: len(find_steps("say")) == 4)
    assert [step["action"]["arguments"]["text"] for step in find_steps("say")[1:]] == ["one", "two", "three"]
    click_button(page, "eat")
    page.get_by_label("item", exact=True).select_option("berry")
    click_button(page, "Do it")
    expect(page.locator(".hint")).to_contain_text("eat failed: you need 1 berry")

    click_link(page, "Sign in")
    page.get_by_label("Run password").fill(PASSWORD)
    click_button(page, "Continue")
    expect(title).to_have_text(f"You are {survivor_id}")
    page.reload()
    expect(title).to_have_text(f"You are {survivor_id}")
    marker = page.locator(f"[data-creature={survivor_id}]")
    initial_transform = marker.get_attribute("transform")
    forest_map = page.get_by_role("img", name="Map of the forest")
    box = forest_map.bounding_box()
    forest_map.click(position={"x": box["width"] / 2, "y": box["height"] / 2 + 60})
    expect(marker).not_to_have_attribute("transform", initial_transform)

    site.cancel_all_runs()
    expect(host_page.get_by_role("link", name="Open its record")).to_be_visible()
    click_link(page, "Open the replay")
    expect(page.get_by_text("With a person")).to_be_visible()
    page.close()
    replay_page = open_page(f"/episodes/{episode_id}?step={speech_step['index']}", webgl=True)
    expect(replay_page.locator(".speech-bubble").filter(has_text=SPEECH_MARKUP)).to_be_visible()
    expect(replay_page.locator(".step-header")).to_contain_text(f"{survivor_id} · a visitor")
    expect(replay_page.locator("main img")).to_have_count(0)


def test_expired_session_takes_and_leaves_a_seat_while_the_operator_watches(open_page, site):
    run_id = launch_run(site.operator, VISITOR_REQUEST)
    operator_page = open_page(f"/watch/{site.wait_for_live_episode(run_id)['episode_id']}", site.token)
    expect_state(operator_page, "Live")
    page = open_page("/", PASSWORD)
    expect(page.get_by_role("button", name="Signed in")).to_be_visible()
    site.create_client(page.evaluate("localStorage['enders.pass']")).delete("/session").raise_for_status()
    click_button(page, "Take a seat")
    expect(page.get_by_label("Your seat").locator("pre").first).to_be_in_viewport()
    expect(page.get_by_label("Your seat").locator("pre").first).to_contain_text("You are")
    page.get_by_label("text", exact=True).fill("anyone there")
    click_button(page, "Do it")
    expect(operator_page.locator(".feed")).to_contain_text("anyone there")
    operator_page.goto(f"/runs/{run_id}")
    expect(operator_page.get_by_role("link", name="Watch")).to_be_visible()
    click_button(page, "Leave the seat")
    expect(page.get_by_role("button", name="Take a seat")).to_have_attribute("title", "2 seats open")


def test_model_in_a_later_seat_is_scored_and_a_vacant_seat_is_not_a_person(open_page, site, mock_endpoint):
    lineup = ["scripted/reference", "human/visitor", "mock"]
    run_id = launch_run(site.operator, VISITOR_REQUEST | {"lineup": lineup, "time_scale": 16})
    page = open_page(f"/runs/{run_id}")
    expect(page.get_by_label("Scorecard").get_by_role("rowheader")).to_contain_text(["mock"])
    expect(page.locator(".page-description")).to_contain_text("With a visitor")
    wait_until(lambda: site.operator.get(f"/episodes/{run_id}.0").json().get("steps"))
    page.goto(f"/episodes/{run_id}.0?step=0")
    expect(page.locator("main header .badge")).to_contain_text(["With a visitor"])
    expect(page.get_by_text("With a person")).to_have_count(0)
