"""Fixtures for the studio: the real command, its API, and its page in Chromium."""

import signal
from functools import cached_property
from urllib.parse import parse_qs, urlsplit

import httpx
import pytest
import servers
from playwright.sync_api import expect, sync_playwright
from systems import unavailable

PATIENCE_MS = 30_000

expect.set_options(timeout=PATIENCE_MS)


class Studio:
    """It starts when it is first used, so that a test can write its project first."""

    def __init__(self, project):
        self.project = project

    @cached_property
    def process(self):
        return self.project.start_cli("studio", "--port", "0", "--no-browser")

    @cached_property
    def address(self):
        address = self.process.stdout.readline().strip()
        assert address, self.process.stderr.read()
        return address

    @cached_property
    def http(self):
        parts = urlsplit(self.address)
        headers = {"Authorization": f"Bearer {parse_qs(parts.query)['token'][0]}"}
        base = f"http://{parts.netloc}"
        return httpx.Client(base_url=base, headers=headers, timeout=60, trust_env=False)

    def ask(self, method, path, body=None, status=200, **query):
        reply = self.http.request(method, f"/api{path}", json=body, params=query)
        assert reply.status_code == status, reply.text
        return reply.json()

    def stop(self):
        if "process" in vars(self) and self.process.poll() is None:
            self.process.send_signal(signal.SIGINT)
            _, errors = self.process.communicate(timeout=30)
            assert (self.process.returncode, "Traceback" in errors) == (0, False), errors


@pytest.fixture
def studio(project):
    yield (own := Studio(project))
    own.stop()


@pytest.fixture(scope="module")
def browser():
    """Not for longer, since Playwright's event loop holds this thread."""
    try:
        chromium = servers.program("chromium")
    except servers.MissingServerError as error:
        unavailable(str(error))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=servers.QUIET_CHROMIUM)


@pytest.fixture
def visit(studio, browser):
    """Opens a place such as /pipelines/p. No script may fail, nor anything come from elsewhere."""
    # A node that glides away between a button's press and its release is not clicked.
    context = browser.new_context(
        viewport={"width": 1440, "height": 900}, locale="en-US", reduced_motion="reduce"
    )
    context.set_default_timeout(PATIENCE_MS)
    faults, hosts = [], set()
    context.on("weberror", lambda error: faults.append(error.error.stack))
    context.on("console", lambda line: "Content Security" in line.text and faults.append(line.text))
    context.on("request", lambda request: hosts.add(urlsplit(request.url).netloc))

    def open_page(place="/"):
        page = context.new_page()
        page.goto(f"{studio.address}#{place}")
        return page

    yield open_page
    context.close()
    assert (faults, hosts) == ([], {urlsplit(studio.address).netloc})


def node(page, name):
    return page.locator(f'.react-flow__node[aria-label="{name}"] > .card > .card-head')


def button(page, name):
    return page.get_by_role("button", name=name, exact=True)


def tab(page, name):
    return page.get_by_role("tab", name=name)


def settings(page):
    return page.get_by_role("region", name="Settings")


def fill(page, label, text):
    """A field of the selected node."""
    field = settings(page).get_by_label(label, exact=True)
    field.fill(text)
    field.blur()


def results(page):
    return page.get_by_role("region", name="Results")


def edge(page, name):
    return page.locator(f'.react-flow__edge[aria-label="{name}"]')


def add(page, title, *, at=None, into=None):
    """From the palette: by a click, or by dragging it to a point of the canvas or into a lane."""
    item = page.locator(".palette").get_by_role("button", name=title, exact=True)
    item.wait_for()
    count = page.locator(".card").count()
    if at:
        item.drag_to(page.locator(".canvas"), target_position={"x": at[0], "y": at[1]})
    elif into:
        item.drag_to(into)
    else:
        item.click()
    expect(page.locator(".card")).to_have_count(count + 1)
    expect(page.locator(".selected > .card")).to_have_count(1)
    expect(settings(page).get_by_text(f"{title}.", exact=True)).to_be_visible()


def link(page, source, target, port=None):
    """From a node's handle to anywhere on another."""
    node(page, source).hover()
    own = f'[data-handleid=":{port}"]' if port else ":not(.spare)"
    drag(
        page, node(page, source).locator("..").locator(f"> .source{own}").first, node(page, target)
    )


def drag(page, source, target, at=None):
    """To the middle of the target, or to a point in it."""
    source.hover()
    page.mouse.down()
    box = target.bounding_box()
    x, y = at or (box["width"] / 2, box["height"] / 2)
    page.mouse.move(box["x"] + x, box["y"] + y, steps=8)
    page.mouse.up()


def save(page):
    button(page, "Save").click()
    expect(button(page, "Saved")).to_be_visible()
