"""Browser tests for pages that are open while the server is killed or stopped."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, expect_state
from tests.support.site import LIVE_REQUEST, VISITOR_REQUEST, launch_run, serve_site

pytestmark = pytest.mark.full


@pytest.fixture
def site(tmp_path):
    with serve_site(tmp_path, open_seats=True) as site:
        yield site


def test_killed_server_shows_reconnecting_then_over_and_stopped_server_is_named(open_page, site):
    site.wait_for_live_episode(launch_run(site.operator, VISITOR_REQUEST))
    seat_page, runs_page = (
        open_page("/", expected_error_statuses=[403], expects_outage=True) for _ in range(2)
    )
    click_button(seat_page, "Take a seat")
    expect(seat_page.get_by_role("button", name="Do it")).to_be_enabled()
    world_card = runs_page.get_by_label("Live now")
    expect(world_card.locator(".state")).to_have_text("Live")

    site.process.kill()
    expect_state(seat_page, "Reconnecting")
    expect(seat_page.get_by_role("button", name="Do it")).to_be_disabled()
    expect(world_card.locator(".state")).to_have_text("Reconnecting")
    expect(world_card.locator("a, button")).to_have_count(0)

    process, _ = site.restart_server()
    expect_state(seat_page, "Over")
    expect(world_card).to_have_count(0)
    seat_page.close()

    run_id = site.start_run(LIVE_REQUEST)
    process.terminate()
    process.wait()
    site.restart_server()
    runs_page.goto(f"/runs/{run_id}")
    expect(runs_page.locator(".notice").first).to_have_text("the server stopped")
