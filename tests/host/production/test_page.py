import re
from urllib.error import HTTPError
from urllib.request import ProxyHandler, Request, build_opener

import pytest
from playwright.sync_api import expect, sync_playwright

from roughcast.core.reading import format_ra
from roughcast.production.web import OperatorPage
from support import program
from support.monitor_bench import Monitor, grind, held_board

QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic", "--disable-sync"]


def test_page_shows_the_reading_and_never_an_old_one():
    expect.set_options(timeout=60_000)
    settings = ("--set", "depth_um=80", "--set", "ra_max=3", "--set", "part=<img src=x>")
    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=program("chromium"), args=QUIET) as browser,
        held_board() as board,
        Monitor(board, *settings, "--web-listen", "127.0.0.1:0") as monitor,
    ):
        url = re.search(r"http://\S+", monitor.noted("page is at"))[0]
        page, requests = browser.new_page(viewport={"width": 1920, "height": 1080}), []
        page.on("request", lambda request: requests.append(request.url))
        page.goto(url)
        word, figure = page.locator("#word"), page.locator("#figure")
        expect(word).to_have_text("READY")

        grind(board)
        expect(word).to_have_text("OK")
        expect(figure).to_have_text(format_ra(monitor.has(1)[0]["ra_um"]))
        expect(page.locator("#details")).to_contain_text("part <img src=x>")
        assert figure.bounding_box()["height"] > 300

        board.unplug()
        expect(word).to_have_text("NO LINK")
        expect(figure).to_have_text("---")
        board.plug()
        expect(word).to_have_text("OK")

        monitor.process.kill()
        expect(page.locator("#reasons")).to_contain_text("cannot reach")
        expect(word).to_have_text("NO LINK")
        expect(figure).to_have_text("---")
    assert set(requests) == {url, url + "state"}


def test_page_is_on_loopback_and_answers_only_to_its_own_name(cli):
    page, direct = OperatorPage(":0"), build_opener(ProxyHandler({}))
    try:
        assert page.server_address[0] == "127.0.0.1"
        assert b'"NO LINK"' in direct.open(page.url + "state").read()
        with pytest.raises(HTTPError, match="403"):
            direct.open(Request(page.url + "state", headers={"Host": "elsewhere.example"}))
        assert "--web-listen" in cli("monitor", "loop://", "--web-listen", f":{page.server_port}").refusal
    finally:
        page.close()
