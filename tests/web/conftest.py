import os
import shutil
import socket
import threading
import time
from contextlib import ExitStack
from importlib import import_module

import pytest
import uvicorn
from starlette.testclient import TestClient

import educe
from educe.web import application

EVERY_TYPE = """
title "Every type"
goal verdict

entity pet ask first "Have you a pet?" ask "Have you another pet?"

attribute lit: yes/no ask "Is it lit?" help "Look through the window."
attribute colour: one of red, green, "sky blue" ask "What colour is it?"
attribute size: one of small < medium < large ask "How big is it?"
attribute signs: any of noise, leak, smell ask "What have you noticed?"
attribute pressure: number 0..4 "bar" ask "What is the pressure?"
attribute fitted: date ask "When was it fitted?"
attribute maker: text ask "Who made it?"
attribute heat: series of number "C" ask "How hot was it?"
attribute age(pet): number ask "How old is {pet}?"
attribute verdict: one of fine, worn, broken means "the verdict"

rule a "A flame is good": if lit then verdict is fine cf 0.5
rule b: if colour is red then verdict is worn cf 0.8
rule c: if size is large then verdict is worn cf 0.1
rule d: if signs is leak then verdict is broken cf 0.6
rule e: if pressure > 3 then verdict is broken cf 0.1
rule f: if days(fitted, today) < 0 then verdict is broken cf 0.1
rule g: if maker = "Acme" then verdict is fine cf 0.1
rule h: if last(heat) > 90 then verdict is broken cf 0.1
rule i: if age(?p) > 30 and pet(?p) then verdict is worn cf 0.1
advice if lit unless signs is smell: "Leave it on."
"""


_OFFLINE = {
    "network.dns.disabled": True,  # the pages are at 127.0.0.1, so no name need be looked up
    "network.captive-portal-service.enabled": False,
    "network.connectivity-service.enabled": False,
    "network.proxy.type": 0,
    "dom.push.connection.enabled": False,
    "toolkit.telemetry.enabled": False,
}


def _loaded(kb):
    return (educe.loads(kb) if "\n" in kb else educe.load(kb)) if isinstance(kb, str) else kb


@pytest.fixture(scope="session")
def every_type():
    return educe.loads(EVERY_TYPE)


class Api(TestClient):
    def call(self, name, status=200, **fields):
        response = self.post(f"/api/{name}", json=fields)
        assert response.status_code == status, response.text
        return response.json()

    def answer(self, *answers, **fields):
        step = self.call("consult", **fields)
        for answer in answers:
            step = self.call("consult", consultation=step["consultation"], answer=answer)
        return step


@pytest.fixture
def api():
    """Makes a client of an application for a knowledge base, a text or an example's name."""
    with ExitStack() as stack:
        yield lambda kb, **options: stack.enter_context(
            Api(application(_loaded(kb), **{"workers": 0} | options), "http://localhost")
        )


@pytest.fixture
def site():
    """Serves a knowledge base on loopback, inside whatever `wrap` makes of its application, and gives its address."""
    running = []

    def serve(kb, wrap=lambda app: app):
        listener = socket.socket(socket.AF_INET, socket.SOCK_STREAM, socket.IPPROTO_TCP)
        listener.bind(("127.0.0.1", 0))
        server = uvicorn.Server(uvicorn.Config(wrap(application(_loaded(kb), workers=0)), log_config=None, ws="none"))
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        running.append(server)
        while not server.started and thread.is_alive():
            time.sleep(0.005)
        return f"http://127.0.0.1:{listener.getsockname()[1]}/"

    yield serve
    for server in running:
        server.should_exit = True


def _needed(library, *programs):
    """A browser's program, and the library that drives it."""
    program = next(filter(None, map(shutil.which, programs)), None)
    missing = pytest.fail if os.environ.get("EDUCE_NEED_BROWSER") else pytest.skip
    if not program:
        missing(f"{programs[0]} is not on the PATH")
    try:
        return program, import_module(library)
    except ImportError:
        missing(f"{library} is not installed")


@pytest.fixture(scope="module")
def browser():
    program, api = _needed("playwright.sync_api", "chromium", "chromium-browser", "google-chrome")
    api.expect.set_options(timeout=15_000)
    with api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-background-networking"])


@pytest.fixture
def firefox(tmp_path):
    """A stock Firefox, which Playwright cannot drive. Port 0 lets it choose one that is free."""
    program, api = _needed("marionette_driver.marionette", "firefox-esr", "firefox")
    driver = api.Marionette(bin=program, port=0, headless=True, prefs=_OFFLINE, gecko_log=str(tmp_path / "gecko.log"))
    try:
        driver.start_session()
        driver.timeout.implicit = 15
        yield driver
    finally:
        driver.cleanup()


@pytest.fixture
def expect():
    return pytest.importorskip("playwright.sync_api").expect


@pytest.fixture
def page(browser):
    """A test fails if the page throws, breaks its security policy, or asks anything of another host."""
    with browser.new_context() as context:
        page, faults = context.new_page(), []
        page.set_default_timeout(15_000)
        page.on("pageerror", lambda error: faults.append(str(error)))
        page.on("console", lambda m: m.type == "error" and "Failed to load" not in m.text and faults.append(m.text))
        page.on("request", lambda r: "//127.0.0.1:" in r.url and "?" not in r.url or faults.append(r.url))
        page.on("dialog", lambda dialog: dialog.accept() if dialog.type == "confirm" else faults.append(dialog.message))
        yield page
        assert faults == []
