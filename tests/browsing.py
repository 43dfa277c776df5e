"""Opening pages in real browsers, at the size of a laptop and of a phone."""

import shutil
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import sync_playwright

HOSTILE = "</script><img/src=x/onerror=alert(1)>"
SCREENS = {"laptop": {"width": 1366, "height": 768}, "phone": {"width": 390, "height": 760}}
_PROGRAMS = {"chromium": ("chromium", "google-chrome"), "firefox": ("firefox-esr", "firefox")}


def launch(playwright, name, is_dark=False):
    """An installed browser, or None."""
    path = next(filter(None, map(shutil.which, _PROGRAMS[name])), None)
    if not path:
        return None
    if name == "chromium":
        return playwright.chromium.launch(executable_path=path)
    # A stock Firefox takes its colour scheme only from its preferences.
    dark = {"ui.systemUsesDarkTheme": int(is_dark)}
    return playwright.firefox.launch(
        channel="moz-firefox", executable_path=path, firefox_user_prefs=dark
    )


@pytest.fixture(
    scope="module", params=["chromium", pytest.param("firefox", marks=pytest.mark.lengthy)]
)
def new_page(request):
    name = request.param
    with sync_playwright() as playwright, ExitStack() as stack:
        browsers = {}

        def make(screen, is_dark):
            if is_dark not in browsers:
                if not (browser := launch(playwright, name, is_dark)):
                    pytest.skip(f"{name} is not on PATH")
                browsers[is_dark] = stack.enter_context(browser)
            # As a phone does, Chromium then shrinks a page that does not adapt to it.
            is_mobile = screen == "phone" and name == "chromium"
            return browsers[is_dark].new_page(
                viewport=SCREENS[screen],
                color_scheme="dark" if is_dark else "light",
                **({"is_mobile": True} if is_mobile else {}),
            )

        yield make


@pytest.fixture(params=["laptop", pytest.param("phone", marks=pytest.mark.lengthy)])
def visit(request, new_page):
    """No page may raise an error, open a dialog, or ask for anything beyond itself."""
    pages, trouble = [], []

    def note_request(asked):
        if not asked.url.startswith(("data:", "about:")) and not asked.is_navigation_request():
            trouble.append(asked.url)

    def open_page(path, is_dark=False):
        pages.append(page := new_page(request.param, is_dark))
        page.set_default_timeout(20_000)
        page.on("pageerror", lambda error: trouble.append(error))
        page.on("dialog", lambda dialog: trouble.append(dialog))
        page.on("request", note_request)
        page.goto(Path(path).absolute().as_uri())
        return page

    open_page.screen = SCREENS[request.param]
    yield open_page
    for page in pages:
        page.close()
    assert not trouble


def each(page, selector, expression):
    """`expression` is JavaScript about `it`."""
    return page.eval_on_selector_all(selector, f"all => all.map(it => {expression})")


def texts(page, selector):
    return each(page, selector, r"it.textContent.trim().replace(/\s+/g, ' ')")


def boxes(page, selector):
    return each(page, selector, "it.getBoundingClientRect().toJSON()")


def is_within(box, outer):
    starts = all(box[side] >= outer[side] - 1 for side in ("left", "top"))
    return starts and all(box[side] <= outer[side] + 1 for side in ("right", "bottom"))


def brightness(page, style):
    """Of the body's `color` or `backgroundColor`, from 0 to 1."""
    (colour,) = each(page, "body", rf"getComputedStyle(it).{style}.match(/\d+/g)")
    return sum(map(int, colour[:3])) / 765
