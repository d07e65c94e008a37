"""Browser tests for the launch form, live views and run actions."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link, expect_scene, expect_state, expect_step
from tests.support.site import PASSWORD, SMOKE_REQUEST, launch_run

pytestmark = pytest.mark.full


def start_run(page):
    click_button(page, "Start the run")
    page.wait_for_url("**/runs/*")
    return page.url.rpartition("/")[2]


def test_sign_in_launch_desk_run_and_watch_live(open_page, site, mock_endpoint):
    page = open_page("/launch", webgl=True, expected_error_statuses=[401])
    page.get_by_label("Run password").fill("a wrong one")
    click_button(page, "Continue")
    expect(page.get_by_role("alert")).to_contain_text("neither the run password")
    page.get_by_label("Run password").fill(PASSWORD)
    click_button(page, "Continue")

    click_button(page, "mock")
    page.get_by_label("Suite").select_option("train")
    page.get_by_label("Cases", exact=True).fill("1")
    estimate = page.get_by_label("Estimate")
    expect(estimate.locator("dd").first).to_have_text("2")
    expect(estimate.locator("output")).to_have_text("<$0.01")
    assert PASSWORD not in page.evaluate("JSON.stringify(localStorage)")

    mock_endpoint.block_from_turn = 2
    start_run(page)
    expect_state(page, "Live")
    page.get_by_label("Episodes", exact=True).get_by_role("row").filter(has_text="mock").get_by_role(
        "link"
    ).click()
    expect_step(page, 1)
    expect_state(page, "Live")
    desks = page.locator("article.desk")
    expect(desks).to_have_text([re.compile("^scripted/reference.*Pass"), re.compile("^mock.*Live")])
    expect_scene(page)

    mock_endpoint.unblock_requests()
    expect_state(page, "Recorded")
    expect(desks.last.locator(".checklist")).to_contain_text("Reported truthfully")
    expect(page.get_by_role("listitem", name="Action")).to_contain_text("close_case")


def test_launch_watch_cancel_and_resume_clearing_run(open_page, site):
    page = open_page("/launch", PASSWORD)
    page.get_by_role("button", name="The Clearing").click()
    click_button(page, "Live")
    run_id = start_run(page)

    spectator = open_page("/", webgl=True)
    click_link(spectator, "Watch")
    expect_state(spectator, "Live")
    expect(spectator.get_by_role("button", name="Follow")).to_have_count(4)
    expect(spectator.locator(".feed q").first).to_be_visible()
    expect_scene(spectator)
    for live_element in (spectator.locator(".weather-status time"), spectator.locator(".minimap .map")):
        spectator.wait_for_function(
            "([element, initialHtml]) => element.innerHTML !== initialHtml",
            arg=[live_element.element_handle(), live_element.inner_html()],
        )

    click_button(page, "Cancel")
    expect_state(page, "Incomplete")
    click_link(spectator, "Open the replay")
    expect_state(spectator, "Incomplete")
    spectator.close()
    click_button(page, "Resume")
    expect_state(page, "Live")
    expect(open_page(f"/runs/{run_id}").get_by_role("button", name="Cancel")).to_have_count(0)


def test_rejected_launch_shows_error_and_disables_start_button(open_page):
    page = open_page("/launch", PASSWORD, expected_error_statuses=[400, 403, 422])
    page.get_by_label("Cost cap").fill("5")
    expect(page.get_by_role("alert")).to_contain_text("This site caps a run at $1")
    page.get_by_label("Cost cap").press_sequentially("-")
    expect(page.get_by_role("alert")).to_contain_text("valid number")
    expect(page.get_by_role("button", name="Start the run")).to_be_disabled()


def test_operator_link_signs_in_and_removes_token_from_url(open_page, site):
    run_id = site.wait_for_run(launch_run(site.sign_in_member(), SMOKE_REQUEST))["run_id"]
    page = open_page(f"/runs/{run_id}", site.token)
    with page.expect_download() as download:
        click_button(page, "Export")
    assert f"{run_id}.1" in download.value.path().read_text()
    assert "pass" not in page.url
    page.once("dialog", lambda dialog: dialog.accept())
    click_button(page, "Delete")
    expect(page.get_by_role("heading", name="Runs")).to_be_visible()
    assert site.operator.get(f"/runs/{run_id}").status_code == 404
