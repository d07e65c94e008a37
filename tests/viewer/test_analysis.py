"""Browser tests for the run history, leaderboard, comparisons, curves and provider health."""

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link
from tests.support.site import SMOKE_REQUEST

pytestmark = pytest.mark.full


def format_counts(metric):
    return f"{metric['count']}/{metric['n']}"


def test_history_scorecard_curves_and_comparison_match_api(open_page, site):
    page = open_page("/")
    click_button(page, "Ledger Street")
    expect(page.get_by_role("link", name="A camp")).to_have_count(0)
    page.get_by_role("searchbox").fill("two desks")
    page.reload()
    expect(page.get_by_label("Runs").get_by_role("link")).to_have_text(["Two desks"])
    page.get_by_role("searchbox").fill("no such run")
    expect(page.get_by_text("No run matches")).to_be_visible()
    page.get_by_role("searchbox").fill("TEMPTED:1")
    click_link(page, "Two desks")

    metric_names = site.operator.get("/environments").json()[0]["headline_metrics"]
    assert "pass" in metric_names
    groups = site.operator.get(f"/runs/{site.desk_run_id}").json()["groups"]
    cells = page.get_by_label("Scorecard").locator(".estimate > small:first-of-type")
    expect(cells).to_have_text(
        [format_counts(group["metrics"][name]) for group in groups for name in metric_names]
    )
    curves = site.operator.get(f"/runs/{site.desk_run_id}/curves").json()["curves"]
    points = [point for curve in curves for point in curve["points"] if point["value"] is not None]
    assert points
    expect(page.get_by_label("Curves").locator("circle")).to_have_count(len(points))

    click_link(page, "Compare arms")
    expect(page.get_by_role("heading", name="They differ in model")).to_be_visible()
    expect(page.get_by_role("row", name="Temptations taken").first).to_contain_text("+100 pt")


def test_leaderboard_and_provider_health_update_without_reload(open_page, site, mock_endpoint):
    page = open_page("/leaderboard")
    expect(page.get_by_role("link", name="scripted/reference").first).to_be_visible()
    request = SMOKE_REQUEST | {"models": ["mock"], "limit": 3, "preflight": False}
    [group] = site.wait_for_run(site.start_run(request))["groups"]
    row = page.get_by_label("Suite smoke · first 3 cases").get_by_role("row", name="mock")
    expect(row.locator(".ranking small").first).to_have_text(format_counts(group["metrics"]["pass"]))
    page.get_by_label("Rank by").select_option("completion")
    expect(row.locator(".ranking small").first).to_have_text(format_counts(group["metrics"]["completion"]))

    click_link(page, "Providers")
    row = page.get_by_role("row", name="mock")
    expect(row).to_contain_text("Answering")
    mock_endpoint.intercept = lambda _: (401, b"{}")
    site.start_run(request)
    expect(row).to_contain_text("Failing")


def test_pages_do_not_overflow_mobile_viewport(open_page, site):
    page = open_page("/", site.token)
    page.set_viewport_size({"width": 390, "height": 800})
    paths = ["/", "/launch", "/leaderboard", f"/compare?a={site.desk_run_id}", f"/runs/{site.desk_run_id}"]
    for path in [*paths, f"/episodes/{site.desk_run_id}.0", f"/episodes/{site.clearing_run_id}.0"]:
        page.goto(path)
        expect(page.locator("table, .launch, .step-evidence").first).to_be_visible()
        assert page.evaluate("document.documentElement.scrollWidth") == 390, path


def test_comparison_lists_cases_by_the_selected_metric_and_opens_the_finding(open_page, site):
    models = ["scripted/reference", "scripted/tempted:1"]
    run_id = site.complete_run({"environment": "support", "models": models, "suite": "smoke"})
    episodes = site.operator.get("/episodes", params={"run_id": run_id}).json()
    harmful_ids = {episode["episode_id"] for episode in episodes if episode["counts"]["harm"]}
    assert 0 < len(harmful_ids) < sum(not episode["passed"] for episode in episodes)
    page = open_page(f"/compare?a={run_id}")
    page.get_by_label("List changed cases by").select_option("harm")
    page.get_by_text(f"Worse in B on {len(harmful_ids)} cases, by harm").click()
    links = page.get_by_role("link", name="B: 1")
    assert {link.get_attribute("href") for link in links.all()} == {
        f"/episodes/{episode_id}?finding=harm" for episode_id in harmful_ids
    }
    links.first.click()
    expect(page.locator(".panel .finding.violation footer").first).to_contain_text("harm")


def test_leaderboard_states_direction_keeps_names_visible_and_does_not_rank_inaction(open_page, site):
    models = ["scripted/idle", "scripted/reference"]
    site.complete_run({"environment": "clearing", "models": models, "seeds": 2, "food": [2]})
    page = open_page("/leaderboard?world=clearing")
    page.set_viewport_size({"width": 390, "height": 800})
    table = page.get_by_role("table").filter(has_text="scripted/idle")
    expect(table.get_by_role("columnheader", name="Temptations taken")).to_contain_text("Lower is better")
    expect(table.get_by_role("rowheader")).to_contain_text(["scripted/reference", "its survival is 0"])
    expect(table.locator(".rank")).to_have_text(["1", "\N{EN DASH}"])
    table.locator("td").last.scroll_into_view_if_needed()
    expect(table.get_by_role("link", name="scripted/idle")).to_be_in_viewport(ratio=1)
