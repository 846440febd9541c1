"""Chromium, driven by Playwright."""

import asyncio

import pytest
from django.db import connections
from playwright.sync_api import expect, sync_playwright

from tests.support.programs import missing, program
from tests.support.studio import ROOT

AXE = ROOT / "node_modules/axe-core/axe.min.js"
PATIENCE_MS = 30_000


def click_through_a_refresh(control):
    """Keeps the button down until a page that refreshes itself has had an answer."""
    control.hover()
    control.page.mouse.down()
    control.page.evaluate("new Promise(done => addEventListener('htmx:afterRequest', () => done()))")
    control.page.mouse.up()


@pytest.fixture(scope="session")
def chromium():
    """One Chromium for all tests, with Playwright's event loop.

    Playwright leaves that loop marked as running, which stands in the way of async tests and `async_to_sync`. So it is
    marked only while a test has the `browser`.
    """
    path = program("Chromium", "chromium", "chromium-browser", "google-chrome")
    expect.set_options(timeout=PATIENCE_MS)
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=path, args=["--disable-gpu", "--disable-quic"])
        loop = asyncio.get_running_loop()
        asyncio._set_running_loop(None)
        yield launched, loop
        asyncio._set_running_loop(loop)
        launched.close()


@pytest.fixture
def browser(chromium, monkeypatch):
    """The contexts that a test opened are closed after it."""
    launched, loop = chromium
    # Django takes Playwright's loop for async code, though the test waits for each call.
    monkeypatch.setenv("DJANGO_ALLOW_ASYNC_UNSAFE", "1")
    asyncio._set_running_loop(loop)
    try:
        yield launched
        for context in launched.contexts:
            context.close()
        connections.close_all()
    finally:
        asyncio._set_running_loop(None)


@pytest.fixture
def console_errors():
    """What the pages logged or threw. A test that expects errors, as when it stops the server, clears the list."""
    return []


@pytest.fixture
def page(browser, console_errors):
    """A tab that fails the test on any console error. `page.context.new_page()` gives another, with the same login."""
    context = browser.new_context(viewport={"width": 1440, "height": 900})
    context.grant_permissions(["clipboard-read", "clipboard-write"])
    context.set_default_timeout(PATIENCE_MS)
    context.on("console", lambda message: console_errors.append(message.text) if message.type == "error" else None)
    context.on("weberror", lambda thrown: console_errors.append(str(thrown.error)))
    return context.new_page()


@pytest.hookimpl(wrapper=True)
def pytest_runtest_call(item):
    """Looks at the console before any fixture stops the server. Some tests stop it on purpose, hence the exception."""
    result = yield
    errors = getattr(item, "funcargs", {}).get("console_errors", [])
    assert [error for error in errors if "ERR_CONNECTION_" not in error] == []
    return result


@pytest.fixture
def check_accessibility():
    """`check_accessibility(page)` fails on a serious or critical axe-core finding, in the light or the dark theme."""

    def check(page):
        if not AXE.exists():
            missing("axe-core (npm ci)")
        page.wait_for_load_state()
        page.evaluate(AXE.read_text())
        for scheme in ("dark", "light"):
            page.emulate_media(color_scheme=scheme)
            violations = page.evaluate("axe.run({resultTypes: ['violations']}).then(result => result.violations)")
            serious = [
                f"{violation['id']}: {node['html'][:200]}: {node['failureSummary']}"
                for violation in violations
                if violation["impact"] in ("serious", "critical")
                for node in violation["nodes"]
            ]
            assert not serious, f"{page.url} in the {scheme} theme:\n" + "\n".join(serious)

    return check
