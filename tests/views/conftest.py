"""One JupyterLab and one Chromium, in which a test opens a notebook and runs it."""

import os
import secrets
import shutil
import socket
import subprocess
import sys
import time
from pathlib import Path

import nbformat
import pytest

NOTEBOOKS = Path(__file__).parents[2] / "notebooks"
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
PATIENCE = 120_000  # milliseconds, for a busy machine


class Lab:
    def __init__(self, browser, address, folder):
        self.browser, self.address, self.folder = browser, address, folder

    def open(self, name, cells=None):
        """A copy of one of our notebooks, in a tab and a workspace of its own.

        With `cells`, it has that many of its code cells alone, and no lesson.
        """
        from playwright.sync_api import expect

        if not (self.folder / f"{name}.ipynb").exists():
            notebook = nbformat.read(NOTEBOOKS / f"{name}.ipynb", 4)
            if cells:
                code = [cell for cell in notebook.cells if cell.cell_type == "code"]
                notebook.cells = [c for c in code if "lesson" not in c.metadata.get("tags", [])][:cells]
            nbformat.write(notebook, self.folder / f"{name}.ipynb")
        page = self.browser.new_page(viewport={"width": 1366, "height": 768})
        page.set_default_timeout(PATIENCE)
        page.goto(self.address.format(f"workspaces/{secrets.token_hex(3)}/tree/{name}.ipynb"))
        expect(page.get_by_text("| Idle")).to_be_visible()
        page.add_style_tag(content=".Toastify {display: none}")  # its offer of news would cover the panel
        return page

    def do(self, page, command, **arguments):
        page.evaluate(
            "([name, given]) => { window.jupyterapp.commands.execute(name, given) }", [command, arguments]
        )

    def edit(self, page, at, old, new):
        script = """([at, old, text]) => {
            const cell = window.jupyterapp.shell.currentWidget.model.cells.get(at).sharedModel;
            cell.setSource(cell.getSource().replace(old, text)) }"""
        page.evaluate(script, [at, old, new])

    def restart(self, page):
        page.evaluate("() => window.jupyterapp.shell.currentWidget.sessionContext.restartKernel()")

    def photograph(self, page, name, part=None):
        """In both themes, into the folder that RESTYLE_SCREENSHOTS names."""
        if folder := os.environ.get("RESTYLE_SCREENSHOTS"):
            for theme, suffix in (("Dark", "-dark"), ("Light", "")):
                self.theme(page, theme)
                if part:
                    part.evaluate("part => part.scrollIntoView({block: 'center'})")
                page.mouse.move(0, 0)
                page.screenshot(path=f"{folder}/{name}{suffix}.png")

    def theme(self, page, name):
        from playwright.sync_api import expect

        self.do(page, "apputils:change-theme", theme=f"JupyterLab {name}")
        expect(page.locator("body")).to_have_attribute("data-jp-theme-name", f"JupyterLab {name}")
        expect(page.locator("#jupyterlab-splash")).to_have_count(0)


@pytest.fixture(scope="module")
def server(tmp_path_factory):
    if not CHROMIUM and not os.environ.get("CI"):
        pytest.skip("Chromium is not on PATH")
    folder, token = tmp_path_factory.mktemp("lab"), secrets.token_hex(8)
    with socket.create_server(("127.0.0.1", 0)) as free:
        port = free.getsockname()[1]
    options = [
        *(
            "--no-browser",
            "--allow-root",
            "--ip=127.0.0.1",
            f"--port={port}",
            f"--IdentityProvider.token={token}",
        ),
        *("--LabApp.news_url=", "--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"),
        *("--LabApp.extension_manager=readonly", "--LabApp.expose_app_in_browser=True"),
    ]
    homes = {name: str(folder / f".{name}") for name in ("JUPYTER_CONFIG_DIR", "JUPYTER_RUNTIME_DIR")}
    homes |= {"RESTYLE_OUTPUTS": str(folder / "outputs"), "RESTYLE_DATA": str(folder / "data")}
    command = [sys.executable, "-m", "jupyterlab", *options]
    with subprocess.Popen(command, cwd=folder, env=os.environ | homes, stderr=subprocess.DEVNULL) as process:
        for _ in range(600):
            with socket.socket() as probe:
                if probe.connect_ex(("127.0.0.1", port)) == 0:
                    break
            time.sleep(0.1)
        yield f"http://127.0.0.1:{port}/lab/{{}}?token={token}", folder
        process.terminate()


@pytest.fixture
def jupyter(server):
    from playwright.sync_api import expect, sync_playwright

    expect.set_options(timeout=PATIENCE)
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(
            executable_path=CHROMIUM, args=["--disable-quic", "--disable-gpu"]
        )
        yield Lab(browser, *server)
