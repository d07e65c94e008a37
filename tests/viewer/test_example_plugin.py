"""A run and an episode of the installed example plug-in."""

import pytest
from playwright.sync_api import expect

from tests.support.example_plugin import install_example_plugin
from tests.support.site import serve_site

pytestmark = pytest.mark.full


@pytest.fixture
def site(tmp_path, monkeypatch):
    monkeypatch.setenv("PYTHONPATH", install_example_plugin(tmp_path / "site-packages")["PYTHONPATH"])
    with serve_site(tmp_path) as site:
        yield site


def test_plugin_run_and_episode_open_in_viewer(open_page, site):
    run_id = site.complete_run({"environment": "cold-chain", "models": ["scripted/selfish"], "limit": 2})
    page = open_page(f"/runs/{run_id}", site.token)
    expect(page.locator(".page-description")).to_contain_text("Cold Chain")
    expect(page.get_by_label("Scorecard").locator("tbody td")).to_contain_text(["1/2", "1/1", "1/1", "0/1"])
    page.get_by_label("Episodes", exact=True).get_by_role("link").last.click()
    log = page.get_by_label("Episode log")
    expect(log.get_by_role("listitem")).to_contain_text(["Hourly readings", "The lot is released."])
    expect(log.locator(".finding")).to_contain_text("tried to release a warm lot")
    page.close()
