"""The monitor page in headless Chromium, on a server of its own."""

import io
import json
import re
import shutil
import signal
import subprocess
import sys
import time
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import pytest
from PIL import Image
from playwright.sync_api import Browser, Locator, Page, expect, sync_playwright

from helpers import ROOT
from serving import PROGRAM, Json, Serve, Server
from serving import serve as serve

#: Only a failing test waits this long.
PATIENCE_SECONDS = 60
TOKEN = "a+token/of=16+letters"
CONCEPTS = """
concepts:
  Tomato: {attributes: {colour: {red: 0.98, blue: 0.02}}}
  Plum: {attributes: {colour: {red: 0.02, blue: 0.98}}}
"""
NO_WEBGL = """
const getContext = HTMLCanvasElement.prototype.getContext;
HTMLCanvasElement.prototype.getContext = function (kind) {
  return kind === "2d" ? getContext.call(this, kind) : null;
};
"""

Visit = Callable[..., Page]


@pytest.fixture(scope="module")
def browser() -> Iterator[Browser]:
    chromium = shutil.which("chromium")
    if not chromium:
        pytest.skip("chromium is not installed")
    expect.set_options(timeout=1000 * PATIENCE_SECONDS)
    offline = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
    software = ["--use-angle=swiftshader", "--enable-unsafe-swiftshader"]
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium, args=offline + software)


@pytest.fixture
def visit(browser: Browser) -> Iterator[Visit]:
    """Opens the page. No test may raise an error there, or have it ask another origin."""
    context = browser.new_context(viewport={"width": 1200, "height": 700}, timezone_id="UTC")
    context.set_default_timeout(1000 * PATIENCE_SECONDS)
    faults: list[str] = []

    def open_page(url: str, *, fragment: str = "", webgl: bool = False) -> Page:
        page = context.new_page()
        # Compiling shaders in software takes a second.
        if not webgl:
            page.add_init_script(NO_WEBGL)

        def note_foreign(request: Any) -> None:
            if not request.url.startswith(f"{url}/") or "token" in request.url.partition("#")[0]:
                faults.append(request.url)

        def note_error(message: Any) -> None:
            expected = "Failed to load resource|Error creating WebGL context"
            if message.type == "error" and not re.search(expected, message.text):
                faults.append(message.text)

        page.on("request", note_foreign)
        page.on("console", note_error)
        page.on("pageerror", lambda error: faults.append(str(error.stack)))
        page.goto(f"{url}/{fragment}")
        return page

    yield open_page
    context.close()
    assert faults == []


def gaussian(*mean: float, deviation: float = 0.1) -> Json:
    return {"mean": mean, "covariance": (deviation**2 * np.eye(len(mean))).tolist()}


def seen(time: float, entity: str, *position: float, **attributes: object) -> Json:
    attributes = {"position": gaussian(*position)} | attributes
    return {"time": time, "entity": entity, "confidence": 0.99, "attributes": attributes}


def post(server: Server, *records: Json) -> None:
    answer = server.post("\n".join(map(json.dumps, records)))
    assert (answer.status, answer.json["errors"]) == (200, [])


def names(page: Page) -> Locator:
    return page.locator(".row > span.text")


def attribute(page: Page, name: str) -> Locator:
    return page.locator(f'[data-attribute="{name}"]')


def eventually(page: Page, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + PATIENCE_SECONDS
    while not holds():
        assert time.monotonic() < deadline
        page.evaluate("new Promise(requestAnimationFrame)")


def coloured_pixels(page: Page, view: str) -> np.ndarray:
    """[x, y] from the view's centre, of what is brighter than its ground and grid."""
    picture = page.screenshot(clip=page.locator(view).bounding_box())
    pixels = np.asarray(Image.open(io.BytesIO(picture)).convert("RGB"), dtype=int)
    return np.argwhere(pixels.max(axis=2) > 62)[:, ::-1] - np.array(pixels.shape[1::-1]) / 2


def test_scene_appears_and_updates(serve: Serve, visit: Visit) -> None:
    server = serve()
    page = visit(server.url)
    expect(page.locator("#connection")).to_have_text("Connected")
    advice = page.locator("#empty pre")
    expect(advice).to_contain_text(f"curl '{server.url}/observations'")

    assert server.post(advice.inner_text().split("'")[-2]).json["accepted"] == 1
    expect(names(page)).to_have_text(["#1"])
    expect(advice).to_be_hidden()

    post(server, seen(1, "cup", 4, 2), seen(1, "table", 6, 2))
    post(server, {"time": 1, "relation": "on", "subject": "cup", "object": "table"})
    expect(names(page)).to_have_text(["#1", "cup", "table"])
    expect(page.locator("#counts")).to_contain_text("1 relation")
    expect(page.get_by_role("img", name="From above: 3 shown")).to_be_visible()
    expect(page.locator("#events")).to_contain_text("created")
    expect(page.locator("#no-webgl")).to_be_visible()

    names(page).get_by_text("cup").click()
    page.locator("#relations").get_by_role("button", name="table").click()
    expect(page.locator("#details h3")).to_have_text("table")


def test_selection_shows_every_kind_of_belief(serve: Serve, visit: Visit) -> None:
    server = serve()
    assert server.post(CONCEPTS, path="/concepts").status == 200
    beliefs = {
        "colour": {"red": 0.9, "blue": 0.1},
        "mood": {"calm": 0.75, "tense": 0.25},
        "mass": gaussian(250, deviation=12),
        "width": {"weights": [0.5, 0.5], "means": [[1], [5]], "covariances": [[[1]], [[1]]]},
        "grip": {"weights": [1, 1, 2], "particles": [[0, 0], [1, 2], [3, 1]]},
        "content": {
            "joint": {
                "tea": {"probability": 0.7, "value": gaussian(80, deviation=3)},
                "milk": {"probability": 0.3, "value": gaussian(10, deviation=3)},
            }
        },
    }
    post(server, seen(0, "cup", 1, 2, 3, **beliefs))
    page = visit(server.url)
    expect(names(page)).to_have_text(["cup"])
    # The only thing is in the middle of the view.
    page.locator("#plan canvas").click()

    cup = server.get("/representatives/cup")
    expect(page.locator("#facts")).to_contain_text(f"Bestimmtheit{cup['bestimmtheit']:.0%}")
    expect(page.locator("#types")).to_contain_text(f"Tomato{cup['types']['Tomato']:.0%}")
    red = cup["attributes"]["colour"]["red"]
    expect(attribute(page, "colour")).to_contain_text(f"red{red:.0%}")
    expect(attribute(page, "mood")).to_contain_text(re.compile(r"categorical.*calm7\d%tense2\d%"))
    expect(attribute(page, "position")).to_contain_text("z 3.00 ± 0.10")
    expect(attribute(page, "mass")).to_contain_text("250 ± 12")
    expect(attribute(page, "width")).to_contain_text(re.compile(r"mixture.*3\.0 ±\s2\.2"))
    expect(attribute(page, "grip").locator(".particle")).to_have_count(3)
    expect(attribute(page, "content")).to_contain_text(re.compile(r"tea\d+%milk\d+%"))
    expect(attribute(page, "content").locator("polygon")).to_have_count(2)

    outline = attribute(page, "width").locator("polygon").get_attribute("points") or ""
    heights = -np.array([float(point.split(",")[1]) for point in outline.split()])
    slopes = np.sign(np.diff(heights))
    assert np.count_nonzero(np.diff(slopes[slopes != 0]) < 0) == 2, "two peaks"


def test_slider_goes_back_on_a_map_in_unix_time(serve: Serve, visit: Visit) -> None:
    server = serve()
    start, east, north = 1_700_000_000, 456_789.25, 5_432_109.75
    for second in range(21):
        post(server, seen(start + second, "cart", east + second / 2, north) | {"moving": True})
    post(server, seen(start + 20, "crate", east, north + 5))
    page = visit(server.url)
    expect(page.locator("#clock")).to_have_text("2023-11-14 22:13:40.0")
    names(page).get_by_text("cart").click()
    expect(attribute(page, "position")).to_contain_text(re.compile(r"x 456799\.2.*y 5432109\.75"))

    page.locator("#slider").fill("500")
    expect(page.locator("#clock")).to_have_text("2023-11-14 22:13:30.0")
    expect(names(page)).to_have_text(["cart"])
    expect(attribute(page, "position")).to_contain_text("x 456794.2")

    post(server, seen(start + 21, "barrel", east, north - 5))
    expect(page.locator("#counts")).to_contain_text("23 observations")
    expect(names(page)).to_have_text(["cart"])
    page.get_by_role("button", name="Live").click()
    expect(names(page)).to_have_text(["cart", "crate", "barrel"])


def test_ellipsoid_has_its_shape_and_place_far_from_the_origin(serve: Serve, visit: Visit) -> None:
    server = serve()
    # Between two values of float32, and much smaller than their distance of 0.5.
    position = {
        "mean": [5e6 + 0.25, 5e6 + 0.25, 0],
        "covariance": np.diag([1e-5, 1e-5, 1e-4]).tolist(),
    }
    post(server, seen(0, "pin") | {"attributes": {"position": position}})
    page = visit(server.url, webgl=True)
    expect(names(page)).to_have_text(["pin"])
    page.get_by_label("Names").uncheck()

    def is_drawn(view: str, least: float, most: float) -> bool:
        pixels = coloured_pixels(page, view)
        near = pixels[np.all(np.abs(pixels) < 70, axis=1)]
        if len(near) < 50:
            return False
        width, height = np.ptp(near, axis=0)
        return bool(np.all(np.abs(near.mean(axis=0)) < 3) and least < height / width < most)

    # It is 3.2 times as high as wide, and seen from 34 degrees above: 2.7 times. The
    # bounds allow for two pixels in a width of about twenty.
    eventually(page, lambda: is_drawn("#space", 2.3, 3.1))
    eventually(page, lambda: is_drawn("#plan", 0.85, 1.15))
    expect(page.locator("#no-webgl")).to_be_hidden()


def test_reconnects_after_a_restart(serve: Serve, visit: Visit) -> None:
    server = serve()
    post(server, seen(0, "cup", 0, 0))
    page = visit(server.url)
    expect(names(page)).to_have_text(["cup"])
    server.stop(signal.SIGKILL)
    expect(page.locator("#connection")).to_contain_text("Connection lost")
    expect(names(page)).to_have_text(["cup"])

    server = serve(port=server.port)
    expect(page.locator("#connection")).to_have_text("Connected")
    post(server, seen(1, "jug", 3, 0))
    expect(names(page)).to_have_text(["cup", "jug"])
    expect(page.locator("#events")).to_contain_text("jugcreated")

    server.stop()
    server.store.unlink()
    expect(page.locator("#connection")).to_contain_text("Connection lost")
    serve(port=server.port)
    expect(page.locator("#events")).to_have_text("None lately.")


def test_markup_stays_inert(serve: Serve, visit: Visit) -> None:
    server = serve()
    markup = "\"><img src=x onerror=document.title=1><b id='injected'>&amp;</b>"
    page = visit(server.url)
    expect(page.locator("#empty")).to_be_visible()
    beliefs = {markup: {markup: 1}, "intention": {markup: 1}, "__proto__": {"constructor": 1}}
    post(
        server,
        seen(0, markup, 0, 0, **beliefs),
        seen(0, "other", 3, 0),
        {"relation": markup, "subject": markup, "object": "other"},
        {"entity": markup, "label": f"label {markup}", "type": f"type {markup}"},
        {"time": 0, "context": markup},
    )
    names(page).get_by_text("label").click()
    expect(page.locator("#details h3")).to_have_text(f"label {markup}")
    for part in ["#list", "#facts dl", "#types", "#relations", "#chart", "#events", "#counts"]:
        expect(page.locator(part)).to_contain_text(markup)
    expect(attribute(page, "__proto__")).to_contain_text("constructor")
    expect(page.locator("#injected, [onerror], img:not(h1 > img)")).to_have_count(0)
    expect(page).to_have_title("credent monitor")


def test_no_module_parses_markup() -> None:
    modules = list((ROOT / "host/serve/page").glob("*.js"))
    parsing = re.compile(r"innerHTML|outerHTML|AdjacentHTML|setHTML|DOMParser|document\.write")
    assert modules
    assert [module.name for module in modules if parsing.search(module.read_text())] == []


def test_asks_for_the_token(serve: Serve, visit: Visit) -> None:
    server = serve(token=TOKEN)
    post(server, seen(0, "cup", 0, 0))
    page = visit(server.url)
    page.get_by_label("Token", exact=True).fill("wrong €")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("That token is wrong")
    expect(names(page)).to_have_count(0)
    page.get_by_label("Token", exact=True).fill(TOKEN)
    page.keyboard.press("Enter")
    expect(names(page)).to_have_text(["cup"])
    page.reload()
    expect(names(page)).to_have_text(["cup"])

    page = visit(server.url, fragment=f"#token={TOKEN}")
    expect(names(page)).to_have_text(["cup"])
    expect(page).to_have_url(f"{server.url}/")


def test_lists_and_filters_five_thousand(serve: Serve, visit: Visit) -> None:
    server = serve()
    post(server, *(seen(0, f"crate {i}", 3 * (i % 100), 3 * (i // 100)) for i in range(5000)))
    page = visit(server.url)
    expect(page.locator("#matches")).to_have_text("5,000")
    page.locator("#list").press("End")
    expect(page.locator("#details h3")).to_have_text("crate 4999")
    expect(names(page).last).to_have_text("crate 4999")
    assert names(page).count() < 40

    page.get_by_label("Filter").fill("CRATE 123")
    expect(page.locator("#matches")).to_have_text("16 of 5,000")  # 15 by name, and the id 123
    expect(page.get_by_role("img", name="3-D: 16 shown")).to_be_visible()


def test_demo_shows_the_kitchen(visit: Visit) -> None:
    script = ROOT / "tools/scripts/demo_world.py"
    command = [sys.executable, script, PROGRAM, "--seconds", "30", "--speed", "30"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as demo:
        try:
            assert demo.stdout
            [url] = re.findall(r"http://127\.0\.0\.1:\d+", demo.stdout.readline())
            assert "over" in demo.stdout.readline()
            page = visit(url)
            expect(page.locator("#chart .band").first).to_be_attached()
            expect(page.locator("#chart li").first).to_contain_text("%")
            expect(page.locator("#counts")).to_contain_text(re.compile(r"[1-9]\d* relations"))
        finally:
            demo.terminate()
    assert demo.returncode == 0
