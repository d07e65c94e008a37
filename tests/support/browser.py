"""Shared Playwright actions and assertions."""

from playwright.sync_api import expect


def click_button(scope, name):
    scope.get_by_role("button", name=name, exact=True).click()


def click_link(scope, name):
    scope.get_by_role("link", name=name, exact=True).first.click()


def expect_state(page, name):
    expect(page.locator("main header .state").first).to_have_text(name)


def expect_step(page, index):
    expect(page.get_by_role("heading", name=f"Step {index}", exact=True)).to_be_visible()


def expect_scene(page):
    """Asserts that a 3D frame was rendered: labels are visible and the canvas is not blank."""
    expect(page.locator(".scene-label:visible").first).to_be_visible()
    screenshot = page.locator("canvas").screenshot(style=".overlay, .scene-labels { opacity: 0 }")
    assert len(screenshot) > 20_000
