"""Open every page of a built site in headless Chromium, offline, and list what is wrong with it.

`make pages` runs this on the project's site. It needs Playwright and `chromium`, so it is no test.
"""

import argparse
import shutil
from pathlib import Path

from playwright.sync_api import sync_playwright

VIEWS = {"light": (1280, "light"), "dark": (1280, "dark"), "phone": (390, "light")}
# MathJax sets a command that it does not know in red, and does not call that an error.
FAULTS = """() => {
  const all = selector => [...document.querySelectorAll(selector)];
  return [
    ...all(".math:not(:has(mjx-container))").map(e => `not typeset: ${e.textContent}`),
    ...all("[data-mjx-error]").map(e => `bad math: ${e.dataset.mjxError}`),
    ...all("mjx-container [fill=red]").map(e => "bad math: an unknown command"),
    ...all("img").filter(e => !e.naturalWidth).map(e => `no image: ${e.src}`),
    ...all(".problematic, .system-message").map(e => `bad markup: ${e.textContent}`),
    ...all("html").filter(e => e.scrollWidth > e.clientWidth).map(e => "wider than the window"),
  ];
}"""


def inspect(browser, file, screenshot):
    """The number of formulas on a page, and its faults. `screenshot` is the stem of its images."""
    page, faults = browser.new_page(offline=True), []
    page.on("pageerror", lambda error: faults.append(f"script error: {error}"))
    page.on("requestfailed", lambda request: faults.append(f"not loaded: {request.url}"))
    page.goto(file.as_uri())
    page.evaluate("async () => { await window.MathJax?.startup?.promise; }")
    for view, (width, scheme) in VIEWS.items():
        page.set_viewport_size({"width": width, "height": 800})
        page.emulate_media(color_scheme=scheme)
        faults += page.evaluate(FAULTS)
        if screenshot:
            page.screenshot(path=f"{screenshot}-{view}.png", full_page=True, animations="disabled")
    formulas = page.locator("mjx-container").count()
    page.close()
    return formulas, list(dict.fromkeys(faults))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("site", type=Path)
    parser.add_argument("pattern", nargs="?", default="**/*.html", help="the pages to open")
    parser.add_argument("--screenshots", type=Path, metavar="DIR", help=", ".join(VIEWS))
    options = parser.parse_args()
    files = sorted(options.site.glob(options.pattern))
    formulas = faults = 0
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=shutil.which("chromium"))
        for file in files:
            name = "-".join(file.relative_to(options.site).with_suffix("").parts)
            screenshot = options.screenshots and options.screenshots / name
            count, found = inspect(browser, file.resolve(), screenshot)
            formulas, faults = formulas + count, faults + len(found)
            for fault in found:
                print(f"{file}: {fault}")
    print(f"{len(files)} pages, {formulas} formulas, {faults} faults")
    return int(faults > 0 or not formulas)


if __name__ == "__main__":
    raise SystemExit(main())
