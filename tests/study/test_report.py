import shutil
import subprocess
from functools import partial

import pytest

from morphkit.report import figures, plots
from morphkit.report.blocks import Plot, format_value


@pytest.mark.parametrize(
    ("value", "text"), [(0, "0.0"), (0.004, "0.004"), (99.98, "99.98"), (100, "100.0"), (-1.26, "\N{MINUS SIGN}1.3")]
)
def test_a_rate_is_never_rounded_to_none_or_all(value, text):
    assert format_value(value) == text


def test_only_changed_plots_are_drawn_again(tmp_path, monkeypatch):
    def plot(count):
        return Plot("p", "", partial(plots.histograms, [0, 1, 2], {"mated": [1, count]}, None, "Score"))

    monkeypatch.setenv("MORPHKIT_CACHE", str(tmp_path))
    monkeypatch.setenv("MORPHKIT_WORKERS", "1")
    [first] = figures.render_all([(plot(1), "A")])
    titles, render = [], figures.render
    monkeypatch.setattr(figures, "render", lambda plot, title: titles.append(title) or render(plot, title))
    found = figures.render_all([(plot(2), "A"), (plot(1), "A"), (plot(1), "B")])
    assert titles == ["A", "B"] and len(set(found)) == 3
    assert found[1] == first == render(plot(1), "A")


def test_tables_and_plots_are_also_files(small_study):
    reports = small_study.folder / "reports"
    rate = small_study.results().one(method="landmark", system="dlib", metric="prodavg_mmpmr")
    assert f"landmark & digital / digital & {rate.value:.1f} " in (reports / "tables/orl-prodavg_mmpmr.tex").read_text()
    names = {path.stem for path in reports.glob("figures/*.pdf")}
    assert {"orl-change-landmark", "orl-det-lbp", "orl-scores-dlib", "orl-map-landmark-colour"} <= names
    assert {"orl-risk", "orl-mmpmr-dlib", "orl-det-dlib-landmark"} <= names
    if shutil.which("pdftotext"):
        text = subprocess.check_output(["pdftotext", reports / "figures/orl-det-lbp.pdf", "-"], text=True)
        assert "simulated / digital" in text and "FNMR (%)" in text


@pytest.mark.slow
@pytest.mark.parametrize("width", [1280, 360])
def test_the_page_works_offline(starter, width):
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium")):
        pytest.skip("needs chromium")
    url, requests, errors = (starter.folder / "reports/index.html").as_uri(), [], []
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=chromium)
        page = browser.new_page(offline=True, viewport={"width": width, "height": 800})
        page.on("request", lambda request: requests.append(request.url))
        page.on("console", lambda message: errors.append(message.text))
        page.on("pageerror", errors.append)
        page.goto(url)
        rate = starter.results().one(method="landmark", system="dlib", metric="prodavg_mmpmr")
        verdict = page.locator(".verdict").first
        assert f"{rate.value:.0f}%" in verdict.inner_text() and len(verdict.inner_text().split()) <= 120
        for part in (".verdict", ".chart", *[".example"] * (width > 1000)):
            box = page.locator(part).first.bounding_box()
            assert box["y"] + box["height"] <= 800, part
        assert page.evaluate("[...document.images].filter(image => image.naturalWidth > 0).length") > 20
        assert page.evaluate("[...document.images].every(image => image.naturalWidth > 0)")
        assert page.evaluate("document.documentElement.scrollWidth") <= width
        page.emulate_media(media="print")
        page.set_viewport_size({"width": 700, "height": 1000})  # A4 within its margins
        assert page.evaluate("[...document.querySelectorAll('details table')].every(table => table.checkVisibility())")
        assert page.evaluate("document.documentElement.scrollWidth") <= 700
    assert errors == [] and [each for each in requests if not each.startswith("data:")] == [url]
