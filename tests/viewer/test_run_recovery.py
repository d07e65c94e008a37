"""Browser tests for runs that a provider or the cost cap has stopped."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link, expect_state
from tests.support.commands import find_free_port
from tests.support.site import PASSWORD, SMOKE_REQUEST, launch_run

pytestmark = pytest.mark.full


def test_member_raises_the_cost_cap_up_to_the_site_limit(open_page, site, mock_endpoint):
    site.register_brain("mock", mock_endpoint, prices={"input": 1, "output": 1}, max_tokens=500)
    request = SMOKE_REQUEST | {"models": ["mock"], "limit": 8, "max_cost": 0.03}
    page = open_page("/", PASSWORD, expected_error_statuses=[403])
    expect(page.get_by_role("button", name="Signed in")).to_be_visible()
    member = site.create_client(page.evaluate("localStorage['enders.pass']"))
    page.goto(f"/runs/{launch_run(member, request)}")
    expect(page.locator(".notice").first).to_contain_text("cost cap")
    page.get_by_label("Cost cap, $").fill("2")
    click_button(page, "Resume")
    expect(page.get_by_role("alert")).to_have_text("This site caps a run at $1; lower the cost cap.")
    page.get_by_label("Cost cap, $").fill("1")
    click_button(page, "Resume")
    expect_state(page, "Recorded")


def test_failed_arm_is_reported_early_and_resumes_at_its_corrected_address(open_page, site, mock_endpoint):
    def register_brain(url):
        click_link(page, "Providers")
        for label, value in {"Name": "moved", "Model": "openai-compatible/instant", "Address": url}.items():
            page.get_by_label(label, exact=True).fill(value)
        with page.expect_response(lambda response: response.request.method == "POST") as response:
            click_button(page, "Register")
        assert response.value.ok

    page = open_page("/", site.token)
    register_brain(f"http://127.0.0.1:{find_free_port()}/v1")
    mock_endpoint.block_from_turn = 0
    options = {"models": ["mock", "moved"], "limit": 1, "preflight": False, "retry_seconds": 0.1}
    run_id = site.start_run(SMOKE_REQUEST | options)
    page.goto(f"/runs/{run_id}")
    expect(page.locator(".notice").first).to_contain_text("start the server or correct the address")
    expect_state(page, "Live")
    mock_endpoint.unblock_requests()
    expect_state(page, "Incomplete")

    click_link(page, "Leaderboard")
    board = page.get_by_label("Suite smoke · first 1 cases")
    expect(board.get_by_role("row", name="mock").locator(".rank")).to_have_text("1")

    register_brain(mock_endpoint.url)
    page.goto(f"/runs/{run_id}")
    click_button(page, "Resume")
    expect_state(page, "Recorded")


def test_provider_that_times_out_after_replying_is_failing(open_page, site, mock_endpoint):
    site.register_brain("slow", mock_endpoint)
    site.operator.post("/brains/check", json={"model": "slow"}).raise_for_status()
    row = open_page("/brains").get_by_role("row", name="slow")
    expect(row).to_contain_text("Answering")
    mock_endpoint.block_from_turn = 0
    options = {
        "models": ["slow"],
        "limit": 1,
        "preflight": False,
        "timeout_seconds": 0.05,
        "retry_seconds": 0.1,
    }
    site.start_run(SMOKE_REQUEST | options)
    expect(row).to_contain_text("Failing The provider of slow did not answer in time")
