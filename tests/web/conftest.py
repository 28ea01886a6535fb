import shutil
import subprocess
import sys

import psutil
import pytest
from playwright.sync_api import expect, sync_playwright

from chattrail import History

expect.set_options(timeout=30_000)

OFFLINE = [
    "--disable-gpu",
    "--disable-background-networking",
    "--disable-component-update",
    "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1",
]


# Playwright keeps an event loop running, which asynchronous tests in other modules cannot share.
@pytest.fixture(scope="module")
def browser():
    path = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if path is None:
        pytest.skip("Chromium is not on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=path, args=OFFLINE)


@pytest.fixture
def page(browser):
    """A tab that fails its test on any script error or breach of the page's policy."""
    context = browser.new_context(viewport={"width": 1200, "height": 700})
    page = context.new_page()
    errors = []
    page.on("pageerror", lambda error: errors.append(str(error)))
    page.on("console", lambda line: "Security Policy" in line.text and errors.append(line.text))
    yield page
    context.close()
    assert errors == []


@pytest.fixture
def history(cursor):
    return History(_machine=cursor.machine)


@pytest.fixture
def serve(cursor):
    """Start `chattrail serve`, and give its process and the address that it prints."""
    started = []

    def start(*options):
        command = [sys.executable, "-m", "chattrail", "serve", *options]
        process = psutil.Popen(command, env=cursor.env, stdout=subprocess.PIPE, text=True)
        started.append(process)
        return process, process.stdout.readline().strip()

    yield start
    for process in started:
        family = [*process.children(recursive=True), process] if process.poll() is None else []
        for member in family:
            member.kill()
        process.communicate()
