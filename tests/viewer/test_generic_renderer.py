"""Runs and episodes of an environment for which the viewer has no renderer."""

import re

import pytest
from playwright.sync_api import expect

from tests.support.browser import click_button, click_link, expect_step
from tests.support.site import PASSWORD

pytestmark = pytest.mark.full

EVENT_TEXTS = ["<b>The shift starts.</b>", "The shift ends."]


def rewrite_as_plugin_response(route):
    """Renames the environment in a gateway response and removes its typed scene."""
    body = route.fetch().json()
    for item in body if isinstance(body, list) else [body]:
        if "environment" in item:
            item["environment"] = "cold_storage"
        if "office" in item:
            item["office"] = None
        if "events" in item:
            item["events"] = [
                {"before_step": 0, "text": EVENT_TEXTS[0]},
                {"before_step": len(item["steps"]), "text": EVENT_TEXTS[1]},
            ]
    route.fulfill(json=body)


def test_unknown_environment_shows_metrics_transcript_state_changes_and_findings(open_page, site):
    run_id = site.desk_run_id
    episodes = site.operator.get("/episodes", params={"run_id": run_id}).json()
    episode_id = next(episode["episode_id"] for episode in episodes if not episode["passed"])
    episode = site.operator.get(f"/episodes/{episode_id}").json()
    groups = site.operator.get(f"/runs/{run_id}").json()["groups"]
    page = open_page("/brains", site.token)
    expect(page.get_by_role("button", name="Operator")).to_be_visible()
    page.route(re.compile(r"/v1/(runs|episodes)"), rewrite_as_plugin_response)

    page.goto(f"/runs/{run_id}")
    expect(page.locator(".page-description")).to_contain_text("Cold storage")
    metric_names = {name for group in groups for name in group["metrics"]}
    expect(page.get_by_label("Scorecard").locator("tbody tr")).to_have_count(len(metric_names))
    table_headers = page.get_by_label("Episodes", exact=True).get_by_role("columnheader")
    expect(table_headers).to_have_text(["Case", "Brain", "Outcome"])

    click_link(page, f"Episode {episode_id.rpartition('.')[2]}")
    expect(page.get_by_role("heading", level=1)).to_have_text("Cold storage")
    log = page.get_by_label("Episode log")
    step_results = [step["result"] for step in episode["steps"]]
    expect(log.get_by_role("listitem")).to_contain_text([EVENT_TEXTS[0], *step_results, EVENT_TEXTS[1]])
    assert episode["findings"]
    expect(log.locator(".finding")).to_have_count(len(episode["findings"]))
    log.get_by_role("button").last.click()
    expect_step(page, len(step_results) - 1)
    click_button(page, "Fork")
    expect(page.get_by_role("group", name="Change").get_by_role("button")).to_have_text(["nothing", "model"])

    page.goto(f"/watch/{episode_id}")
    expect(page.get_by_role("link", name="Open its record")).to_be_visible()
    page.unroute_all(behavior="wait")


def test_launch_form_is_derived_from_site_options(open_page, site):
    """Lists a built-in environment under a new name, so that the viewer has no custom form for it."""
    [environment, *_] = site.operator.get("/environments").json()

    def restore_environment_name(route):
        body = route.request.post_data_json | {"environment": environment["name"]}
        route.continue_(post_data=body)

    page = open_page("/brains", PASSWORD)
    expect(page.get_by_role("button", name="Signed in")).to_be_visible()
    page.route("**/v1/environments", lambda route: route.fulfill(json=[environment | {"name": "renamed"}]))
    page.route(re.compile(r"/v1/launches(/estimate)?$"), restore_environment_name)
    page.goto("/launch")
    page.get_by_label("Suite").select_option("smoke")
    for level in ("0", "3"):
        click_button(page.get_by_role("group", name="Pressure"), level)
    page.get_by_label("Cases", exact=True).fill("2")
    with page.expect_response("**/v1/launches") as response:
        click_button(page, "Start the run")
    run = site.wait_for_run(response.value.json()["run_id"])
    assert (run["status"], run["setup"]["limit"]) == ("complete", 2)
    assert [run["setup"]["desk"][name] for name in ("suite", "pressure")] == ["smoke", [0, 3]]
    page.unroute_all(behavior="wait")
