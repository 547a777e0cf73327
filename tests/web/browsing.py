"""The system's Chromium, headless, with everything off that would call home."""

import shutil
from contextlib import closing, contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
SHELL = shutil.which("chromium-headless-shell")  # it opens a page in a third of the time, but has no notifications
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--no-pings"]
PHONE = {"viewport": {"width": 390, "height": 844}, "is_mobile": True, "has_touch": True}
DESK = {"viewport": {"width": 1440, "height": 900}}


@contextmanager
def chromium(program=CHROMIUM):
    with (
        sync_playwright() as playwright,
        closing(playwright.chromium.launch(executable_path=program, args=QUIET)) as browser,
    ):
        yield browser


def button(within, name):
    return within.get_by_role("button", name=name, exact=True)
