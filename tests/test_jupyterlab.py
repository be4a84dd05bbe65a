"""Chapter 00 in a real JupyterLab, as a newcomer meets it."""

import json
import os
import subprocess
import sys
import time

import pytest
from playwright.sync_api import expect

from minibpe.course.materials import copy_course


@pytest.fixture
def lab(tmp_path, browser):
    copy_course(tmp_path / "course")
    own = {f"JUPYTER_{name}_DIR": str(tmp_path / name) for name in ("CONFIG", "DATA", "RUNTIME")}
    command = [sys.executable, "-m", "jupyterlab", "--allow-root", "--no-browser", "--ip=127.0.0.1"]
    command += [
        "--expose-app-in-browser",
        "--LabApp.news_url=None",
        "--LabApp.extension_manager=readonly",
    ]
    command += ["--LabApp.check_for_updates_class=jupyterlab.NeverCheckForUpdate"]
    with subprocess.Popen(command, cwd=tmp_path / "course", env=os.environ | own) as server:
        try:
            for _ in range(600):
                time.sleep(0.1)
                if found := list(tmp_path.glob("RUNTIME/jpserver-*.json")):
                    break
            time.sleep(0.5)
            info = json.loads(found[0].read_text())
            yield f"{info['url']}lab/tree/notebooks/00_start_here.ipynb?token={info['token']}"
        finally:
            server.terminate()


def test_the_stepper_and_the_playground_before_and_after_running(lab, browser):
    expect.set_options(timeout=60_000)
    page = browser.new_page(viewport={"width": 1200, "height": 6000})
    page.goto(lab)
    stepper = page.locator(".minibpe-player").first
    expect(stepper.locator("summary")).to_have_count(7)
    expect(stepper.get_by_role("button")).to_have_count(0)  # untrusted: no script has run
    expect(stepper.locator(".minibpe-marked").first).to_have_css("border-top-width", "2px")

    expect(page.get_by_text("| Idle")).to_be_visible()
    page.evaluate("jupyterapp.commands.execute('notebook:run-all-cells')")
    stepper.get_by_role("button", name="Next").click()
    page.keyboard.press("ArrowRight")
    expect(stepper.locator("summary:visible")).to_contain_text("Merge 3 of 6")

    picture = page.locator(".widget-html-content")
    page.locator(".widget-textarea textarea").fill(" the keeper")
    expect(picture).to_contain_text("Vocabulary of 600 2 tokens")
    track = page.locator(".noUi-base")
    track.click(position={"x": 0, "y": 2}, force=True)
    page.locator(".noUi-handle").press("Home")
    expect(picture).to_contain_text("Vocabulary of 256 11 tokens")

    for content, expected in [("<b>é".encode("utf-16"), "5 tokens"), (b"\xff", "not UTF-8")]:
        with page.expect_file_chooser() as chooser:
            page.get_by_role("button", name="Upload text").click()
        chooser.value.set_files({"name": "mine.txt", "mimeType": "text/plain", "buffer": content})
        expect(picture).to_contain_text(expected)
    page.close()
