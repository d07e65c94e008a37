import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.support.commands import wait_until
from tests.support.desk_endpoint import DeskEndpoint
from tests.support.site import LIVE_REQUEST, SMOKE_REQUEST, serve_site

# Allow for software WebGL rendering on a loaded machine.
TIMEOUT_MS = 90_000
expect.set_options(timeout=TIMEOUT_MS)

DISABLE_WEBGL_SCRIPT = "HTMLCanvasElement.prototype.getContext = () => null"


@pytest.fixture(scope="session")
def viewer_site(tmp_path_factory):
    settings = {
        "allowed_brains": "scripted/reference, scripted/selfish, scripted/idle, mock",
        "open_seats": True,
    }
    with serve_site(tmp_path_factory.mktemp("viewer"), **settings) as site:
        models = ["scripted/reference", "scripted/tempted:1"]
        site.desk_run_id = site.complete_run(
            SMOKE_REQUEST | {"name": "Two desks", "models": models, "limit": None, "pressure": [0, 3]}
        )
        site.clearing_run_id = site.complete_run(
            LIVE_REQUEST | {"name": "A camp", "models": ["scripted/tempted:0.3"], "clock": "fair"}
        )
        yield site


@pytest.fixture
def site(viewer_site):
    yield viewer_site
    viewer_site.cancel_all_runs()


@pytest.fixture
def mock_endpoint(site):
    """Starts a mock model endpoint and registers it as the brain `mock`."""
    with DeskEndpoint() as endpoint:
        site.register_brain("mock", endpoint, prices={"input": 0.1, "output": 0.4})
        yield endpoint


# Module scope, because Playwright occupies the thread's event loop until it is stopped.
@pytest.fixture(scope="module")
def browser():
    chromium = shutil.which("chromium")
    assert chromium, "these tests need `chromium` on PATH"
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser, site):
    """Opens a page in a new browser context. A console error or a cross-origin request fails the test."""
    errors, contexts = [], []

    def open_page(path, secret="", webgl=False, expected_error_statuses=(), expects_outage=False):
        context = browser.new_context(base_url=site.url, viewport={"width": 1000, "height": 720})
        contexts.append(context)
        context.grant_permissions(["clipboard-read", "clipboard-write"])
        context.set_default_timeout(TIMEOUT_MS)
        if not webgl:
            context.add_init_script(DISABLE_WEBGL_SCRIPT)

        def record_console_error(message):
            # Chromium logs a console error for every HTTP error response.
            expected_texts = [f"status of {status}" for status in expected_error_statuses]
            expected_texts += ["net::ERR_"] if expects_outage else []
            if message.type == "error" and not any(text in message.text for text in expected_texts):
                errors.append(f"{message.text} {message.location}")

        context.on("console", record_console_error)
        context.on("weberror", lambda error: errors.append(error.error))
        context.on("request", lambda request: f"{site.url}/" in request.url or errors.append(request.url))
        page = context.new_page()
        page.goto(f"{path}#pass={site.create_session_token(secret)}" if secret else path)
        if secret:
            # A navigation before the token is stored would cancel the sign-in.
            wait_until(lambda: page.evaluate("localStorage.getItem('enders.pass')"))
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert errors == []
