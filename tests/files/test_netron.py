"""Real Netron, in headless Chromium, draws the dumps.

With `GE_PICTURES=docs/images` this also saves the picture that the README shows.
"""

import os
import re
import shutil
import socket
import subprocess
from contextlib import contextmanager
from pathlib import Path

import pytest

from support import environment

from . import graphs

pytestmark = pytest.mark.full
OFFLINE = [
    "--headless",
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]
# The nodes that the current graph shows, by name, and its edges as `[producer, consumer]`.
DRAWN = """
const graph = window.__view__._target;
const name = (id) => graph.node(id).label.value.name;
const ends = Array.from(graph.edges.values(), (edge) => [name(edge.v), name(edge.w)]);
return [Array.from(graph.nodes.keys(), name), ends, document.querySelectorAll('.edge-path').length];
"""


@pytest.fixture(scope="module")
def browser():
    from selenium import webdriver

    options = webdriver.ChromeOptions()
    options.binary_location = shutil.which("chromium")
    for flag in [*OFFLINE, "--window-size=520,440", "--force-device-scale-factor=2"] + [
        "--no-sandbox"
    ] * (os.geteuid() == 0):
        options.add_argument(flag)
    service = webdriver.ChromeService(shutil.which("chromedriver"))
    with webdriver.Chrome(options, service) as driver:
        driver.implicitly_wait(30)
        yield driver


@contextmanager
def served(graph, folder):
    graph.save_to_air(folder / "graph.air")
    words = [*graphs.GE, "show", folder / "graph.air", "--netron", "--no-browser"]
    with subprocess.Popen(
        words, env=environment(), stdout=subprocess.PIPE, stderr=subprocess.PIPE
    ) as server:
        try:
            yield re.search(r"http://127\.0\.0\.1:\d+", server.stdout.readline().decode())[0]
        finally:
            server.kill()
            # Netron holds this pipe too, so its end shows that Netron has stopped.
            server.stderr.read()


def drawn(browser, address):
    browser.get(address)
    # On a first visit Netron asks about cookies. The browser can reach no host but this one.
    if not browser.get_cookie("consent"):
        browser.find_element("xpath", "//*[@id='message-button'][.='Accept']").click()
    browser.find_element("css selector", "body.default .graph-node")
    nodes, edges, paths = browser.execute_script(DRAWN)
    assert paths == len(edges)
    return set(nodes), set(map(tuple, edges))


def test_control_edges(browser, tmp_path):
    with served(graphs.counter(), tmp_path) as address:
        nodes, edges = drawn(browser, address)
        assert nodes >= {"step", "total", "update", "doubled", "Node_Output"}
        data = {("step", "update"), ("total", "update"), ("total", "doubled")}
        assert edges == data | {("update", "doubled"), ("doubled", "Node_Output")}
        if folder := os.environ.get("GE_PICTURES"):
            browser.save_screenshot(Path(folder) / "netron.png")
    with pytest.raises(ConnectionRefusedError):
        socket.create_connection(("127.0.0.1", int(address.rpartition(":")[2])))


def test_subgraphs(browser, tmp_path):
    with served(graphs.branching(), tmp_path) as address:
        nodes, edges = drawn(browser, address)
        assert nodes >= {"choice", "negate", "square"}
        assert edges == {("flag", "choice"), ("x", "choice"), ("choice", "Node_Output")}
        inner = browser.execute_script(
            "return window.__view__.activeTarget.nodes"
            ".filter((node) => node.type.name == 'subgraph')"
            ".map((node) => node.attributes[0].value.nodes.map((inner) => inner.type.name))"
        )
        assert inner == [["ge:Data", kind, "ge:NetOutput"] for kind in ("ge:Neg", "ge:Mul")]


def test_awkward_names_and_numbers(browser, tmp_path):
    quoted, colon, lines, chinese = graphs.AWKWARD_NAMES
    with served(graphs.awkward(), tmp_path) as address:
        _, edges = drawn(browser, address)
        assert edges == {
            (quoted, lines),
            (colon, lines),
            (lines, chinese),
            (chinese, "Node_Output"),
        }
