"""The playground in JupyterLab in Chromium."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[2]


@pytest.fixture
def jupyter(tmp_path):
    shutil.copy(ROOT / "notebooks" / "00_playground.ipynb", tmp_path)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    token = secrets.token_hex(8)
    options = [
        "--no-browser",
        "--allow-root",
        "--ip=127.0.0.1",
        f"--port={port}",
        f"--IdentityProvider.token={token}",
    ]
    offline = [
        "--LabApp.news_url=",
        "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate",
        "--LabApp.extension_manager=readonly",
    ]
    homes = {name: str(tmp_path / f".{name}") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    command = [sys.executable, "-m", "jupyterlab", *options, *offline, "--LabApp.expose_app_in_browser=True"]
    with subprocess.Popen(command, cwd=tmp_path, env=os.environ | homes, stderr=subprocess.DEVNULL) as server:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/lab/tree/00_playground.ipynb?token={token}"
        server.terminate()


CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")


def photograph(page, name):
    if folder := os.environ.get("RESTYLE_SCREENSHOTS"):
        page.mouse.move(0, 0)
        page.screenshot(path=f"{folder}/{name}.png")


@pytest.mark.skipif(not CHROMIUM and not os.environ.get("CI"), reason="Chromium is not on PATH")
def test_the_playground_in_chromium(jupyter, reviews):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=90_000)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-quic", "--disable-gpu"]
        )
        page = browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(90_000)
        page.goto(jupyter)
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.add_style_tag(content=".Toastify {display: none}")  # its offer of news would cover the panel
        page.evaluate("() => { window.jupyterapp.commands.execute('notebook:run-all-cells') }")
        rewrite, sentence = page.locator(".rewrite"), page.get_by_label("sentence", exact=True)
        expect(rewrite).to_contain_text("soup")
        beta = page.locator(".widget-slider", has_text="β").locator(".noUi-handle")
        for part in (sentence, beta, rewrite, page.locator(".ladder .chosen"), page.locator(".map")):
            expect(part).to_be_in_viewport(ratio=0.99)
        photograph(page, "playground")
        page.locator(".stop", has_text="★").hover(force=True)
        expect(page.locator(".tip:visible")).to_contain_text("step")

        text = "Terrible service, and the pizza was cold."
        sentence.fill(text)
        page.get_by_role("button", name="Rewrite").click()
        expect(rewrite).to_have_text(reviews.transfer(text, "positive").text)
        page.get_by_role("button", name="Pin this try").click()
        beta.press("End")
        strongest = reviews.transfer(text, "positive", beta=0.995).text
        expect(rewrite).to_have_text(strongest)
        expect(page.locator(".ladder .chosen")).to_contain_text(strongest)
        expect(page.locator(".restyle td", has_text="beta=")).to_be_visible()

        page.get_by_label("beside it").select_option("yelp-paper")
        expect(rewrite).to_have_count(2)
        page.evaluate("() => window.jupyterapp.commands.execute('docmanager:save')")
        page.reload()
        expect(page.locator(".stop").first).to_be_visible()
        page.evaluate(
            "() => window.jupyterapp.commands.execute('apputils:change-theme', {theme: 'JupyterLab Dark'})"
        )
        expect(page.locator(".map svg")).to_have_css("stroke", "rgb(255, 255, 255)")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)
        photograph(page, "playground-dark")
