"""The studio in Chromium: from an action to the frame that shows its result."""

import statistics
import subprocess
import sys
import time
from collections import defaultdict
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from itertools import pairwise
from pathlib import Path

import flows
from playwright.sync_api import Locator, Page, sync_playwright
from timing import LAKEWAY, WORK

sys.path.append(str(Path(__file__).parents[1] / "tests"))
import servers

Figures = Iterator[tuple[str, float]]

# Timed in the page, since the driver's own round trips would count otherwise.
_WATCH = """([selector, text]) => {
    window.shown = new Promise((resolve) => {
        let start;
        addEventListener("pointerup", () => (start = performance.now()), { capture: true });
        addEventListener("input", () => (start ??= performance.now()), { capture: true });
        const isThere = () =>
            [...document.querySelectorAll(selector)].some((e) => e.textContent.includes(text));
        const look = () =>
            start && isThere()
                ? setTimeout(() => resolve(performance.now() - start))
                : requestAnimationFrame(look);
        look();
    });
}"""
_FIRST_CARD = """async () => {
    while (!document.querySelector(".card")) await new Promise(requestAnimationFrame);
}"""
_RECORD_FRAMES = """() => {
    const times = (window.frameTimes = []);
    const note = (now) =>
        times === window.frameTimes && times.push(now) && requestAnimationFrame(note);
    requestAnimationFrame(note);
}"""


def run(runs: int, large: int) -> None:
    flows.write_project()
    _write_large_files()
    timings = defaultdict(list)
    with sync_playwright() as playwright:
        chromium = servers.program("chromium")
        browser = playwright.chromium.launch(executable_path=chromium, args=servers.QUIET_CHROMIUM)
        for _ in range(runs):
            page = browser.new_page(viewport={"width": 1920, "height": 1080})
            for job, milliseconds in _visit(page):
                timings[job].append(milliseconds)
            page.close()
    print("\n| In the studio | Milliseconds |\n|---|---|")
    for job, own in timings.items():
        print(f"| {job} | {statistics.median(own):,.0f} |")


def _write_large_files() -> None:
    activities = (
        f"  a{n}:\n    type: sql\n    sql: SELECT {n}\n"
        + (f"    after: [a{n - 10}, a{n - n % 10 - 10 + (n + 1) % 10}]\n" if n >= 10 else "")
        for n in range(200)
    )
    (WORK / "pipelines/large.yml").write_text("activities:\n" + "".join(activities))
    columns = ", ".join(f"id * 1000 + {n} AS c{n}" for n in range(200))
    query = f"SELECT {columns} FROM range(20000)"
    (WORK / "flows/wide.yml").write_text(f'steps: {{rows: {{type: source, query: "{query}"}}}}')


@contextmanager
def _serving() -> Iterator[str]:
    (WORK / ".lakeway/studio.json").unlink(missing_ok=True)
    command = [LAKEWAY, "studio", "--port", "0", "--no-browser"]
    pipes = {"stdout": subprocess.PIPE, "stderr": subprocess.DEVNULL}
    with subprocess.Popen(command, cwd=WORK, text=True, **pipes) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()


def _visit(page: Page) -> Figures:
    started = time.perf_counter()
    with _serving() as address:
        yield "From the command to its address", (time.perf_counter() - started) * 1000
        page.goto(f"{address}#/flows/previews", wait_until="commit")
        page.evaluate(_FIRST_CARD)
        yield "From the command to a flow on the canvas", (time.perf_counter() - started) * 1000
        page.wait_for_timeout(1000)
        yield from _previews(page)
        yield from _canvas(page)
        yield from _grid(page)


def _previews(page: Page) -> Figures:
    for step, job in {"items": "a source", **flows.PREVIEWS}.items():
        rows = f'[aria-label="Rows of {step}"] tbody td'
        yield f"From a click on {job} to its rows", _until(page, _node(page, step).click, rows)
        page.wait_for_timeout(1000)  # The statistics are still being worked out.


def _canvas(page: Page) -> Figures:
    large = page.get_by_role("link", name="large")
    yield "200 activities: opening", _until(page, large.click, ".card", "a199")
    yield "Selecting one", _until(page, _node(page, "a105").click, ".cm-line", "SELECT 105")
    duplicate = page.get_by_role("button", name="Duplicate")
    yield "Duplicating it", _until(page, duplicate.click, ".card", "a105_2")
    box = _node(page, "a55").bounding_box()
    yield (
        "A frame while dragging one",
        _frame(page, lambda: _drag(page, box["x"] + 9, box["y"] + 9)),
    )
    yield "A frame while panning", _frame(page, lambda: _drag(page, 400, 100))
    _node(page, "a0").click()
    page.keyboard.press("F9")
    debug = page.get_by_role("button", name="Debug", exact=True)
    yield "From Debug to a pause", _until(page, debug.click, "[role=status]", "Before a0")
    page.get_by_role("button", name="Continue").click()
    done = page.get_by_role("status", name="Run").get_by_text("Succeeded")
    yield "A frame while they run", _frame(page, done.wait_for)


def _grid(page: Page) -> Figures:
    page.get_by_role("link", name="wide").click()
    _node(page, "rows").click()
    (limit := page.get_by_label("Rows", exact=True)).wait_for()
    full = '[aria-rowcount="10000"]'
    yield "10,000 rows of 200 columns", _until(page, lambda: limit.select_option("10000"), full)
    page.mouse.move(900, 950)
    yield (
        "A frame while scrolling",
        _frame(page, lambda: [page.mouse.wheel(120, 120) for _ in range(90)]),
    )


def _node(page: Page, name: str) -> Locator:
    return page.locator(f'.react-flow__node[aria-label="{name}"] .card-head')


def _drag(page: Page, x: float, y: float) -> None:
    page.mouse.move(x, y)
    page.mouse.down()
    page.mouse.move(x + 90, y + 30, steps=90)
    page.mouse.up()


def _until(page: Page, act: Callable[[], object], selector: str, text: str = "") -> float:
    page.evaluate(_WATCH, [selector, text])
    act()
    return page.evaluate("window.shown")


def _frame(page: Page, act: Callable[[], object]) -> float:
    """The time that 19 of 20 frames stay under."""
    page.evaluate(_RECORD_FRAMES)
    act()
    times = page.evaluate("() => { const all = frameTimes; frameTimes = null; return all; }")
    return statistics.quantiles([b - a for a, b in pairwise(times)], n=20)[-1]
