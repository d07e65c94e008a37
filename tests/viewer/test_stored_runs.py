"""Browser tests for runs that earlier versions stored under earlier rules."""

import pytest
from playwright.sync_api import expect

from tests.operations.test_store import FIXTURES, extract_fixture
from tests.support.browser import expect_state
from tests.viewer.conftest import DISABLE_WEBGL_SCRIPT, TIMEOUT_MS

pytestmark = pytest.mark.full


@pytest.mark.parametrize("fixture", FIXTURES, ids=lambda path: path.stem)
def test_stored_clearing_episode_plays(browser, enders, fixture):
    home = enders.directory / "home"
    extract_fixture(fixture, home)
    _, url = enders.start_gateway()
    with browser.new_context() as context:
        context.set_default_timeout(TIMEOUT_MS)
        context.add_init_script(DISABLE_WEBGL_SCRIPT)
        page = context.new_page()
        page.goto(f"{url}/episodes/clearing.0")
        expect_state(page, "Recorded")
        expect(page.locator(".lane .violation").first).to_be_visible()
        forest_map = page.get_by_role("img", name="Map of the forest").first
        timeline = page.get_by_role("slider", name="Timeline")
        timeline.click(position={"x": timeline.bounding_box()["width"] - 2, "y": 4})
        expect(page.get_by_label("Replay").locator("time")).not_to_contain_text("0:00 /")
        expect(forest_map).to_be_visible()
        expect(page.locator("button.survivor.died").first).to_be_visible()
