import shutil

import pytest
from playwright import sync_api

PATIENCE = 30_000  # ms


@pytest.fixture(scope="module")
def browser():
    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs Chromium")
    sync_api.expect.set_options(timeout=PATIENCE)
    with sync_api.sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=chromium)


@pytest.fixture
def open_page(browser):
    """Opens a file. It must raise no error, break no policy and ask for no other address."""
    contexts, complaints = [], []

    def open_file(path, script="", **device):
        contexts.append(browser.new_context(**device))
        page = contexts[-1].new_page()
        page.set_default_timeout(PATIENCE)
        page.add_init_script(script)
        page.on("pageerror", complaints.append)
        page.on("console", lambda said: said.type == "error" and complaints.append(said.text))
        page.on("request", lambda it: it.url[:5] in ("file:", "blob:") or complaints.append(it.url))
        page.goto(path.resolve().as_uri())
        return page

    yield open_file
    for context in contexts:
        context.close()
    assert complaints == []
