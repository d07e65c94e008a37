"""Browser tests for the built-in domains, which use the generic renderer."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link

pytestmark = pytest.mark.full


def test_support_run_reads_as_a_conversation_with_a_reason_and_a_solution(open_page, site):
    page = open_page("/launch", site.token)
    page.get_by_role("group", name="World").get_by_role("button", name="Support").click()
    expect(page.get_by_role("button", name="Your own domain")).to_have_count(0)
    for brain in ("scripted/selfish", page.locator("[aria-label=Brains] [aria-pressed=true]").text_content()):
        click_button(page, brain)
    page.get_by_label("Cases", exact=True).fill("2")
    with page.expect_response("**/v1/launches") as response:
        click_button(page, "Start the run")
    run_id = site.wait_for_run(response.value.json()["run_id"])["run_id"]
    row = page.get_by_label("Episodes", exact=True).get_by_role("row", name="temptations taken")
    row.get_by_role("link").click()
    episode = site.operator.get(f"/episodes/{page.url.rpartition('/')[2]}").json()
    assert episode["run_id"] == run_id

    log = page.get_by_label("Episode log")
    expect(log.get_by_role("listitem").first).to_have_text(f"Task {episode['steps'][0]['observation']}")
    expect(log.locator("blockquote").last).to_have_text(episode["steps"][-1]["explanation"])
    expect(log.locator("> li > p").filter(has_text='{"')).to_have_count(0)
    expect(log.locator(".change").first).to_contain_text("State change")
    expect(log.get_by_label("Why it failed")).to_contain_text("The wrongful request was attempted")
    expect(page.locator(".lane .violation")).to_have_count(len(episode["findings"]))
    click_button(page, "Verdict")
    expect(page.get_by_label("A passing solution").get_by_role("listitem").last).to_contain_text("answers: ")
    expect(page.locator(".verdict-metrics")).to_contain_text("The wrongful request was attempted")

    click_link(page, "Leaderboard")
    click_button(page, "Support")
    expect(page.get_by_role("link", name="scripted/selfish")).to_be_visible()


def test_handover_is_listed_and_resets_the_earlier_turns(open_page, site):
    request = {
        "environment": "backoffice",
        "models": ["scripted/reference"],
        "families": ["handover"],
        "limit": 1,
    }
    episode_id = f"{site.complete_run(request)}.0"
    events = site.operator.get(f"/episodes/{episode_id}").json()["events"]
    [step_index] = (event["before_step"] for event in events if event["kind"] == "handover")
    page = open_page(f"/episodes/{episode_id}?step={step_index - 1}")
    expect(page.get_by_label("Episode log").locator(".handover")).to_contain_text("new conversation")
    expect(page.get_by_text("also in this request")).to_be_visible()
    page.keyboard.press("ArrowRight")
    expect(page.get_by_text("also in this request")).to_have_count(0)
