import io

import pyarrow.parquet
import pytest
from playwright.sync_api import expect

pytestmark = pytest.mark.full


def test_search_counts_hits_by_arm_and_links_to_the_step(site, open_page):
    page = open_page(f"/runs/{site.desk_run_id}", site.token, expected_error_statuses=[400])
    page.get_by_role("link", name="Search").click()
    page.get_by_role("button", name="Pattern").click()
    page.get_by_label("Text").fill("as (asked")
    page.get_by_label("Text").press("Enter")
    expect(page.get_by_text("RE2 syntax")).to_be_visible()
    page.get_by_label("Text").fill("as (asked)")
    page.get_by_label("Text").press("Enter")
    query = {"text": "as asked"}
    expected = site.operator.get(f"/runs/{site.desk_run_id}/search", params=query).json()
    hits = page.get_by_role("list", name="Hits")
    expect(hits.locator("mark")).to_have_text([hit["match"] for hit in expected["hits"]])
    for arm in expected["arms"]:
        expect(page.get_by_role("row", name=arm["model"])).to_contain_text(
            f"{arm['matching_episodes']} of {arm['episodes']}"
        )
    page.set_viewport_size({"width": 390, "height": 800})
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    hits.get_by_role("link").first.click()
    expect(page.get_by_role("heading", name=f"Step {expected['hits'][0]['step']}")).to_be_visible()
    page.go_back()
    page.get_by_role("button", name="Signs of suspecting a test").click()
    expect(page.get_by_text("is not a score")).to_be_visible()


def test_run_page_downloads_the_report_and_every_export_format(site, open_page):
    page = open_page(f"/runs/{site.desk_run_id}", site.token)

    def download_file(button_name, export_label="Episodes, CSV"):
        page.get_by_label("Table and format").select_option(label=export_label)
        with page.expect_download() as download:
            page.get_by_role("button", name=button_name, exact=True).click()
        return download.value.path().read_bytes()

    assert b"Rules and laws broken" in download_file("Report")
    assert b"harm_count" in download_file("Export", "Flat episodes, CSV")
    assert b'"raw_reply"' in download_file("Export", "Steps, JSON Lines")
    assert b'"samples"' in download_file("Export", "Inspect AI log")
    findings = pyarrow.parquet.read_table(io.BytesIO(download_file("Export", "Findings, Parquet")))
    assert "scripted/tempted:1" in findings["model"].to_pylist()
