"""In headless Chromium. With TEST_SCREENSHOTS as a directory, it leaves pictures there."""

import os
import random
import shutil
import threading
from functools import partial
from http.server import HTTPServer, SimpleHTTPRequestHandler
from pathlib import Path
from urllib.parse import urlencode

import pytest
from harness import eventually
from product import DAILY, OFTEN, WEEKLY, Board, follow_all, on, post, rollup_of
from selenium import webdriver
from selenium.webdriver.chrome.service import Service

MARKUP = '<img src=x onerror="document.title=1"><b>&amp;'


@pytest.fixture(scope="module")
def browser():
    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    flags = "headless disable-gpu disable-quic no-first-run disable-background-networking"
    flags += " disable-component-update disable-sync no-proxy-server"
    flags += " window-size=1280,1030 hide-scrollbars"
    for flag in flags.split() + ["no-sandbox"] * (os.geteuid() == 0):
        options.add_argument(f"--{flag}")
    driver = webdriver.Chrome(service=Service(shutil.which("chromedriver")), options=options)
    yield driver
    driver.quit()


def shows(browser, id, text):
    script = "return document.getElementById(arguments[0]).innerText"
    return eventually(lambda: text in " ".join(browser.execute_script(script, id).split()))


def test_every_panel_in_light_and_dark(run, browser):
    rng = random.Random(1)
    season = Board(
        run.ranking, run.scheduler, "ADD", id="season", decimals=1, refresh_interval=OFTEN
    )
    daily = Board(run.ranking, run.scheduler, "BEST", id="daily", mode="MODE_LIVE", **DAILY)
    Board(run.ranking, run.scheduler, id="weekly", rollup=rollup_of(daily), **WEEKLY)
    season.build({f"player:{n}": int(rng.lognormvariate(8, 1.1)) for n in range(50_000)})
    daily.submit("long ago", 5, event_time=on("2020-01-01T00:00Z"))
    texts = ["Looking for a team", "오늘 최고 기록!", "First match of the season", "Still climbing"]
    follow_all(run.feed, [("player:42", f"player:{n}") for n in range(4)])
    for n, text in enumerate(texts):
        post(run.feed, f"player:{n}", text)

    with run.console() as url:
        browser.get(f"{url}#board=season&member=player:42")
        shows(browser, "total", "50,000")
        shows(browser, "top", season.page().entries[0].member_id)
        shows(browser, "around", f"{season.ranks('player:42').entries[0].rank:,} player:42")
        shows(
            browser, "feed", f"player:3#{season.ranks('player:3').entries[0].rank:,} Still climbing"
        )
        shows(browser, "histogram", "The tallest bar")
        shows(browser, "age", " s ")
        shows(browser, "backlog", "backlog 0")
        backgrounds = set()
        for scheme in ("light", "dark"):
            features = [{"name": "prefers-color-scheme", "value": scheme}]
            browser.execute_cdp_cmd("Emulation.setEmulatedMedia", {"features": features})
            backgrounds.add(
                browser.execute_script("return getComputedStyle(document.body).backgroundColor")
            )
            if "TEST_SCREENSHOTS" in os.environ:
                browser.save_screenshot(str(Path(os.environ["TEST_SCREENSHOTS"], f"{scheme}.png")))
        assert len(backgrounds) == 2

        season.submit("newcomer", 10**9)
        shows(browser, "top", "1 newcomer 100,000,000.0")
        browser.find_element("partial link text", "daily").click()
        shows(browser, "period", "2020-01-01")
        browser.find_element("css selector", "option:last-child").click()
        shows(browser, "top", "1 long ago 5")
        loaded = browser.execute_script(
            "return performance.getEntriesByType('resource').map(r => r.name)"
        )
        assert all(name.startswith(url) for name in loaded)
    shows(browser, "top", "not answering")


def test_markup_in_ids_and_posts_stays_text(run, browser):
    Board(run.ranking, run.scheduler, id=MARKUP, mode="MODE_LIVE").submit(MARKUP, 1)
    post(run.feed, MARKUP, f"<script>document.title=1</script>{MARKUP}")
    with run.console() as url:
        browser.get(f"{url}#{urlencode({'board': MARKUP, 'member': MARKUP})}")
        for id in ("boards", "title", "top", "around", "feed"):
            shows(browser, id, MARKUP)
        assert not browser.find_elements("css selector", "body img, body b, body script")
        assert browser.title == "Rankfeed"


def test_another_site_cannot_read_it(run, browser, tmp_path):
    other = HTTPServer(("127.0.0.1", 0), partial(SimpleHTTPRequestHandler, directory=tmp_path))
    threading.Thread(target=other.serve_forever).start()
    script = "fetch(arguments[0]).then(r => r.text(), () => 'refused').then(arguments[1])"
    try:
        with run.console() as url:
            for page, answer in [
                (url, '"boards"'),
                (f"http://127.0.0.1:{other.server_port}/", "refused"),
            ]:
                browser.get(page)
                assert answer in browser.execute_async_script(script, f"{url}api/board/list")
    finally:
        other.shutdown()
        other.server_close()
