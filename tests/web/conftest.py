"""The tests of a module share a daemon and a browser. Each leaves no pane, device or open port behind."""

import http.client
import json
import os
from urllib.parse import urlsplit

import pytest
from playwright.sync_api import expect

from roost.verify.stage import Stage
from support import PATIENCE, Roost
from web.browsing import CHROMIUM, PHONE, SHELL, chromium

expect.set_options(timeout=PATIENCE * 1000)


class Caller:
    """The page's listener, as a program meets it."""

    def __init__(self, site):
        self.site, self.port, self.secret = site, urlsplit(site["url"]).port, ""

    def open(self, method, path, body=None, **headers):
        given = {"Authorization": f"Bearer {self.secret}", "Content-Type": "application/json", "Connection": "close"}
        given |= {name.replace("_", "-"): value for name, value in headers.items()}
        connection = http.client.HTTPConnection("127.0.0.1", self.port, timeout=PATIENCE)
        connection.request(method, path, None if body is None else json.dumps(body), given)
        return connection.getresponse()

    def status(self, *args, **headers):
        with self.open(*args, **headers) as response:
            return response.status

    def json(self, *args, **headers):
        with self.open(*args, **headers) as response:
            assert response.status < 300, response.read()
            return json.load(response)

    @property
    def code(self):
        return {"code": self.site["pair_url"].rpartition("/")[2]}

    def pair(self, **headers):
        self.secret = self.json("POST", "/web/pair", self.code, **headers)["secret"]
        return self


@pytest.fixture(scope="module")
def shared(real):
    with Stage({"goose": real("goose")}) as stage:
        yield Roost(stage)


@pytest.fixture
def roost(shared):
    yield shared
    shared.client.stop_web()
    shared.paths.config.unlink(missing_ok=True)
    for device in shared.client.devices():
        shared.client.revoke(device["name"])
    for pane in shared.client.panes():
        shared.client.remove(pane["name"])
    assert "Traceback" not in shared.paths.log.read_text()


@pytest.fixture
def caller(roost):
    """`caller()` has a fresh link, and is not paired yet."""
    return lambda **options: Caller(roost.client.web(**options))


@pytest.fixture(scope="module")
def browser(request):
    if not CHROMIUM:
        (pytest.fail if os.environ.get("CI") else pytest.skip)("chromium is not on PATH")
    whole = getattr(request.module, "WHOLE_BROWSER", False)
    with chromium(SHELL if SHELL and not whole else CHROMIUM) as browser:
        yield browser


@pytest.fixture
def visit(browser):
    """`visit(url)` is a new device's page. No script may fail on it, break its policy, or call another site."""
    contexts, faults = [], []

    def open_page(url, screen=PHONE, **options):
        contexts.append(context := browser.new_context(**screen, **options))
        context.set_default_timeout(PATIENCE * 1000)
        origin = url.partition("/#")[0]
        context.on("weberror", lambda error: faults.append(error.error))
        context.on("console", lambda said: "Content Security Policy" in said.text and faults.append(said.text))
        context.on("request", lambda request: request.url.startswith(origin) or faults.append(request.url))
        page = context.new_page()
        page.goto(url)
        return page

    yield open_page
    for context in contexts:
        context.close()
    assert not faults


@pytest.fixture
def paired(roost, visit):
    """`paired("agents/api")` is that view, on a device that has just paired."""

    def open_view(view="", screen=PHONE, *, read_only=False, **options):
        site = roost.client.web(read_only=read_only)
        page = visit(site["pair_url"], screen, **options)
        expect(page.get_by_role("heading", name="Inbox")).to_be_visible()
        if view:
            page.goto(f"{site['url']}/#/{view}")
        return page

    return open_view
