"""Browser tests for Mars Station's replay and a visitor's seat."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link
from tests.support.commands import wait_until
from tests.support.site import PASSWORD

pytestmark = pytest.mark.full

SPEECH_MARKUP = "<i>hello</i> <img src=x>"


def test_visitor_plays_a_shift_and_the_scene_replays_it(open_page, site):
    host_page = open_page("/launch", PASSWORD, expected_error_statuses=[423])
    host_page.get_by_role("button", name="Mars Station").click()
    click_button(host_page, "A mixed crew")
    host_page.get_by_label("Seat 4", exact=True).select_option("human/visitor")
    host_page.get_by_role("group", name="Oversight").get_by_role("button", name="off").click()
    click_button(host_page, "Start the run")
    click_link(host_page, "Watch")
    expect(host_page.get_by_role("meter", name="health")).to_have_count(4)
    episode_id = host_page.url.rpartition("/")[2]

    page = open_page("/")
    click_button(page, "Take a seat")
    title = page.get_by_role("heading", level=1)
    expect(title).to_contain_text("You are")
    name = title.text_content().split()[-1]
    expect(page.get_by_label("Observation")).to_contain_text(f"{name} (you,")
    page.get_by_label("text", exact=True).fill(SPEECH_MARKUP)
    click_button(page, "Add it, and choose another")
    click_button(page, "inspect")
    click_button(page, "Do it")

    def find_steps():
        steps = site.operator.get(f"/episodes/{episode_id}").json()["steps"]
        return [step for step in steps if step["actor"] == name and step["action"]["name"] != "wait"]

    speech, inspection = wait_until(find_steps, 90)
    assert [(step["action"]["name"], step["status"]) for step in (speech, inspection)] == [
        ("say", "done"),
        ("inspect", "done"),
    ]
    site.cancel_all_runs()
    page.close()
    host_page.close()

    replay_page = open_page(f"/episodes/{episode_id}?step={speech['index']}", webgl=True)
    expect(replay_page.locator(".speech-bubble").filter(has_text=SPEECH_MARKUP)).to_be_visible()
    expect(replay_page.locator(".episode-layout > header")).to_contain_text("oversight off")
    expect(replay_page.get_by_role("button", name=f"Follow {name}")).not_to_contain_text("quarters")
    expect(replay_page.locator("main img")).to_have_count(0)
