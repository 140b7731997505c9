"""The operator's page in a real browser."""

from contextlib import closing, contextmanager
from dataclasses import replace
from pathlib import Path
from types import SimpleNamespace

import pytest
from playwright.sync_api import expect, sync_playwright

from roughcast.core.reading import format_ra
from roughcast.device.client import Board
from roughcast.device.messages import InputInfo, Job, Recipe
from roughcast.production.state import PassEntry, View
from roughcast.production.web import OperatorPage
from support import program
from support.monitor_bench import DEPTH, READING, Monitor, grind, held_board, logged_checks

pytestmark = pytest.mark.slow
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]
WEB = ("--web-listen", "127.0.0.1:0")
SIZES = [(390, 844), (800, 480), (1920, 1080)]
LONG = "WWWWMMMM-0123456789-WWWW"  # as long and as wide as an id can be
LAYOUT_FAULTS = Path(__file__).with_name("layout_faults.js").read_text("utf-8")


@pytest.fixture(scope="module")
def browser():
    expect.set_options(timeout=60_000)
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium"), args=QUIET) as browser,
    ):
        yield browser


@contextmanager
def opened(browser, url):
    """Fails if the page had a script error, or asked for anything from elsewhere."""
    with browser.new_context(viewport={"width": 800, "height": 480}, has_touch=True) as context:
        page, requests, errors = context.new_page(), [], []
        page.on("request", lambda request: requests.append(request.url))
        page.on("pageerror", lambda error: errors.append(error))
        page.goto(url)
        yield page
    assert not errors and all(request.startswith(url) for request in requests)


def tap(page, *names):
    for name in names:
        scope = page.locator("dialog[open]").last if page.locator("dialog[open]").count() else page
        scope.get_by_role("button", name=name, exact=len(name) == 1).tap()


def test_page_shows_the_reading_and_never_an_old_one(browser):
    settings = (*DEPTH, "--set", "ra_max=3", "--set", "part=<img src=x>")
    with (
        held_board() as board,
        Monitor(board, *settings, *WEB) as monitor,
        opened(browser, monitor.url) as page,
    ):
        word, figure = page.locator("#word"), page.locator("#figure")
        expect(word).to_have_text("READY")
        expect(page.locator("#limit")).to_have_text("3")

        grind(board)
        expect(word).to_have_text("OK")
        expect(figure).to_have_text(format_ra(monitor.has(1)[0]["ra_um"]))
        expect(page.locator("#details")).to_contain_text("part <img src=x>")

        board.unplug()
        expect(word).to_have_text("NO LINK")
        expect(figure).to_have_text("---")
        board.plug()
        expect(word).to_have_text("OK")

        monitor.process.kill()
        expect(page.locator("#reasons")).to_contain_text("cannot reach")
        expect(word).to_have_text("NO LINK")
        expect(figure).to_have_text("---")


def test_the_operator_works_every_control(browser, tmp_path):
    log = tmp_path / "log.csv"
    with held_board() as board:
        with Board(board.port, timeout=30) as client:
            client.define_recipe("PN-4711", {"depth_um": 80, "ra_max": "125uin"})
            client.define_recipe("PN-0815", {"depth_um": 40, "ra_max": 2})
        with Monitor(board, *WEB, "--log", log) as monitor, opened(browser, monitor.url) as page:
            toast, word = page.locator("#toast"), page.locator("#word")
            expect(page.locator("#reasons")).to_contain_text("set depth_um (")
            tap(page, "Recipe", "PN-4711")
            expect(page.locator("#limit-card")).to_contain_text("125 µin", use_inner_text=True)
            tap(page, "Lot", "L", "8", "⌫", "7", "Enter")
            expect(toast).to_contain_text("The lot is now L7")
            tap(page, "Part")
            page.keyboard.type("x" * 40 + "\n")
            expect(page.locator("#text-dialog .error")).to_contain_text("24 bytes")
            page.keyboard.type("P-17\n")
            expect(page.locator("#labels")).to_have_text("Recipe PN-4711 Lot L7 Next part P-17")
            grind(board, 2)
            first, second = monitor.has(2)
            assert [(row["part"], row["lot"]) for row in (first, second)] == [("P-17", "L7"), (None, "L7")]
            expect(page.locator("#details")).to_contain_text("pass 2")

            microinches = round(second["ra_um"] / 0.0254)
            page.keyboard.type(f"+00{microinches},0\n")  # as a gauge does
            expect(toast).to_contain_text(f"Pass 2 measured {microinches}")
            assert logged_checks(log) == {2: pytest.approx(microinches * 0.0254)}
            expect(page.locator("#trend .check")).to_have_count(1)
            toast.get_by_role("button", name="Take back").tap()
            expect(page.locator("#trend .check")).to_have_count(0)

            page.keyboard.type("P-18\n")  # as a barcode scanner does
            expect(page.locator("#check-dialog .error")).to_contain_text("not a measured roughness")
            tap(page, "Cancel", "Enter check", "Pass 1", *str(round(2.5 * first["ra_um"] / 0.0254)), "Enter")
            expect(toast).to_contain_text("contradicts")
            expect(word).to_have_text("MEASURE")
            assert list(logged_checks(log)) == [1]
            tap(page, "Enter check", "Pass 1", "Take back")
            expect(word).to_have_text("OK")
            assert logged_checks(log) == {}

            for choice, answer in (
                ("Wheel dressed", "this dressing"),
                ("New wheel or tool", "no longer hold"),
            ):
                tap(page, "Dressed", choice)
                expect(toast).to_contain_text(answer)
                grind(board)
            assert [row["since_dressing"] for row in monitor.has(4)] == [1, 2, 1, 1]
            expect(page.locator("#trend .dressed")).to_have_count(2)

            page.keyboard.press("Enter")  # from a gauge that ends its line twice
            expect(page.locator("dialog[open]")).to_have_count(0)

            tap(page, "Recipe", "PN-0815")
            expect(word).to_contain_text("OLD: ")
            expect(page.locator("#details")).to_contain_text(" ago")
            expect(page.locator("#trend .job")).to_have_count(1)
            levels = page.locator("#trend .limit").evaluate_all(
                "lines => lines.map(line => line.getBBox().y)"
            )
            assert len(set(levels[:4])) == 1 and levels[4] > levels[0]


def crowded_machine(name, actions=None):
    """A machine whose screen is as full as it can be."""
    speed = InputInfo("cutting_speed_m_min", "parameter", "m/min", 120.5, 280.5, ())
    inputs = (speed, *(replace(speed, name=f"feed_per_tooth_{axis}", high=400) for axis in "xy"))
    parameters = {item.name: 312.5 for item in inputs}
    flags = ("out_of_range", "clipped", "check_disagrees", "new_combination")
    limits = {"ra_min_um": 0.4064, "ra_max_um": 6.35}
    reading = replace(READING, verdict="measure", flags=flags, parameters=parameters, part=LONG, **limits)
    reading = replace(reading, ra_um=7.1, low_um=6.4, high_um=7.9, recipe=LONG, lot=LONG)
    trend = tuple(
        PassEntry(replace(reading, number=number), "b", simulated=True) for number in range(99960, 100000)
    )
    view = View(
        "air", reading, (), trend, {trend[3].position: 6.5}, trend[-1].position,
        SimpleNamespace(model=reading.model, inputs=inputs, parameters=inputs),
        Job(parameters, *limits.values(), LONG, LONG, LONG, "uin"), since_dressing=1234, parts_left=0,
        correction=1.25, check_disagrees=True,
    )  # fmt: skip
    recipes = [
        Recipe(number, f"{LONG[2:]}{number}", {"ra_max": "0.8", "feed": "2"}) for number in range(1, 30)
    ]
    controls = SimpleNamespace(recipes=lambda: recipes, dressed=lambda: actions.append(name))
    return SimpleNamespace(name=name, screen=SimpleNamespace(view=view), controls=controls)


@pytest.mark.parametrize(("width", "height"), SIZES)
def test_nothing_is_cut_off_or_overlaps(browser, tmp_path, width, height):
    machines = [crowded_machine(f"Cylindrical grinder {number}") for number in range(1, 6)]
    with closing(OperatorPage(":0", machines)) as server, opened(browser, server.url) as page:

        def look(screen):
            page.screenshot(path=tmp_path / f"{screen}.png")
            assert page.evaluate(LAYOUT_FAULTS) == [], screen

        page.set_viewport_size({"width": width, "height": height})
        expect(page.locator(".word").last).to_have_text("MEASURE")
        look("overview")
        page.get_by_role("link", name="grinder 2").tap()
        expect(page.locator("#machine")).to_have_text("Cylindrical grinder 2")
        assert page.locator("#reasons li").count() == 4
        assert page.evaluate("document.documentElement.scrollHeight") <= height
        expect(page.locator("#standing")).to_contain_text("39 passes")
        look("machine")
        for button in ("Enter check", "Recipe", "Part", "Dressed"):
            tap(page, button)
            expect(page.locator("#recipes button")).to_have_count(0 if button == "Enter check" else 29)
            look(button)
            tap(page, "Cancel")
        page.get_by_role("link", name="All machines").tap()
        expect(page.locator(".card")).to_have_count(5)


def test_the_layout_check_sees_text_that_does_not_fit(browser):
    with (
        closing(OperatorPage(":0", [crowded_machine("Mill")])) as server,
        opened(browser, server.url) as page,
    ):
        expect(page.locator("#limit")).to_have_text("16–250")
        page.locator("#limit").evaluate("limit => limit.style.fontSize = '200px'")
        assert "cut off: 16–250" in page.evaluate(LAYOUT_FAULTS)


def test_the_page_asks_for_the_secret_once(browser):
    dressed, secret = [], "a long enough secret"
    server = OperatorPage(":0", [crowded_machine("Mill", dressed)], secret=secret)
    with closing(server), opened(browser, server.url) as page:
        tap(page, "Dressed", "Wheel dressed")
        page.get_by_label("Secret").fill("a guess")
        page.keyboard.press("Enter")
        expect(page.locator("#secret-dialog .error")).to_contain_text("not the secret")
        assert dressed == []
        page.keyboard.type(f"{secret}\n")
        expect(page.locator("dialog[open]")).to_have_count(0)
        page.reload()
        tap(page, "Dressed", "Wheel dressed")
        expect(page.locator("#toast")).to_be_visible()
    assert dressed == ["Mill", "Mill"]


def test_in_another_pages_frame_it_only_shows(browser):
    with (
        closing(OperatorPage(":0", [crowded_machine("Mill")])) as server,
        opened(browser, server.url) as page,
    ):
        page.evaluate("""document.body.insertAdjacentHTML("beforeend", '<iframe src="?framed"></iframe>')""")
        expect(page.frame_locator("iframe").locator("#word")).to_have_text("MEASURE")
        expect(page.frame_locator("iframe").locator("#controls")).to_be_hidden()
