"""The report and the MLflow UI, in headless Chromium."""

import csv
import json
import re
import shutil
import sys

import pytest

from lab import Lab, free_port, process, serving

NASTY = ["<img src=x onerror=alert(1)>", "a | b |", '"""\'; import os #', "=cmd(1)", "$x^$ {y} \\n"]


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": 1280, "height": 1000})
        page.set_default_timeout(60_000)
        yield page
        browser.close()


def test_the_report_is_self_contained_and_names_stay_text(page, tmp_path):
    lab, name = Lab(tmp_path), " ".join(NASTY)
    ids = {sample: NASTY[i % 5] + sample for i, sample in enumerate(lab.samples.index)}
    lab.counts = lab.counts.rename(index=ids, columns={gene: NASTY[i % 5] + gene for i, gene in enumerate(lab.counts)})
    lab.samples = lab.samples.rename(index=ids, columns={"rf status": name})
    lab.study |= {"name": f"../{name}", "clinical": [name]}
    lab.save()
    lab("run", "open_external=true")
    [folder] = (tmp_path / "outputs").iterdir()
    events = []
    page.on("request", lambda request: request.url.startswith("data:") or events.append(request.url))
    for kind in ("console", "pageerror", "dialog"):
        page.on(kind, lambda event: events.append(event))
    page.goto((folder / "report.html").as_uri())
    assert events == [(folder / "report.html").as_uri()]
    assert name in page.inner_text("h1")
    assert page.evaluate("[...document.images].every(image => image.naturalWidth > 100)")
    assert page.locator("img").count() >= 10
    summary, cells = json.loads((folder / "summary.json").read_text()), page.locator("[data-metric]").all()
    assert len(cells) == 6 * 15
    for cell in cells:
        split, view, metric = (cell.get_attribute(f"data-{key}") for key in ("split", "view", "metric"))
        value, shown = summary["metrics"][split][view].get(metric, ""), cell.locator("span").inner_text()
        assert shown == value if isinstance(value, str) else float(shown) == round(value, 3)
    for figure in (folder / "figures").glob("*.png"):
        assert figure.with_suffix(".svg").exists()
        assert (folder / "tables" / f"{figure.stem}.csv").exists()
    for table in [*(folder / "tables").iterdir(), folder / "submission/predictions.csv"]:
        assert not [cell for row in csv.reader(table.read_text().splitlines()) for cell in row if cell.startswith("=")]
    from markdown_it import MarkdownIt

    result = (folder / "submission/result.md").read_text()
    page.set_content(MarkdownIt().enable("table").render(result))
    assert (page.inner_text("h1"), page.locator("img").count(), page.locator("table").count()) == (f"../{name}", 0, 1)
    process(sys.executable, folder / "submission/analysis.py", "--data", tmp_path, "--out", tmp_path / "again")
    assert (tmp_path / "again/result.md").read_text() == result
    assert "is valid" in lab("verify", folder / "submission")


def on_screen(locator):
    """Whether all of it can be seen without scrolling sideways, with no text cut off."""
    return locator.evaluate(
        """element => {
            const range = document.createRange();
            range.selectNodeContents(element);
            const shows = (x, line) => element.contains(document.elementFromPoint(x, line.top + line.height / 2));
            return [...range.getClientRects()].every(line => shows(line.left + 1, line) && shows(line.right - 1, line));
        }"""
    )


def test_the_report_reads_on_a_phone_and_prints(page, finished):
    page.goto((finished.outputs / "report.html").as_uri())
    assert on_screen(page.locator(".verdict"))
    page.set_viewport_size({"width": 390, "height": 844})
    assert page.evaluate("document.documentElement.scrollWidth") == 390
    assert on_screen(page.locator(".headline"))
    shrinking = page.evaluate("[...document.images].map(image => image.width / image.naturalWidth)")
    assert min(shrinking) * 9 * 160 / 72 > 11  # pixels, of 9-point text drawn at 160 dpi
    table = page.locator(".metrics").nth(2)
    table.scroll_into_view_if_needed()
    table.evaluate("table => table.scrollLeft = 1000")
    assert table.evaluate("table => table.scrollLeft") > 100
    assert table.locator("th[scope=row]").first.bounding_box()["x"] >= 0
    page.emulate_media(media="print")
    page.set_viewport_size({"width": 673, "height": 1000})  # A4 within its margins
    for figure in page.locator("figure").all():
        assert figure.evaluate("figure => getComputedStyle(figure).breakInside") == "avoid"
        assert figure.bounding_box()["height"] < 1000


def test_the_mlflow_ui_compares_candidates_and_shows_the_result(page, finished, tmp_path):
    lab, port = finished.moved_to(tmp_path / "lab"), free_port()
    lab("develop", "classifier.C=0.1,10")
    summary = finished.summary
    with serving([sys.executable, "-m", "cohortlock", "ui", f"port={port}"], port, lab.folder):
        link = re.search(r"http://127\S+", (lab.folder / "server.log").read_text())[0]
        page.goto(link)
        for text in ("locked, validated", "first look, Cohort 2", "oof_auroc_C"):
            page.get_by_text(text, exact=True).first.wait_for()
            assert on_screen(page.get_by_text(text, exact=True).first)
        name = page.get_by_text("primary, quick \u00b7 capped_cpm / moderated_t / ridge", exact=True)
        assert on_screen(name)
        area = summary["metrics"]["external_c2"]["combined"]["auroc"]
        page.get_by_role("gridcell", name=str(area)[:4]).first.wait_for()
        page.get_by_role("button", name="cohortlock").wait_for()  # the view, under Views
        for start in ("C=0.1, quick", "C=10.0, quick"):
            page.get_by_role("row").filter(has=page.get_by_text(start)).get_by_role("checkbox").first.check()
        page.get_by_role("button", name="Compare", exact=True).click()
        page.get_by_text("Comparing 2 Runs").first.wait_for()
        page.get_by_text("classifier.C", exact=True).first.wait_for()
        page.goto(f"{link.partition('?')[0]}/{summary['run_id']}")
        page.get_by_text(summary["verdict"]).first.wait_for()
        page.get_by_role("link", name="its lock").wait_for()


def test_a_tracking_server_shows_the_runs_and_the_report(page, lab, monkeypatch):
    port = free_port()
    with serving([sys.executable, "-m", "mlflow", "server", "--port", port, "--workers", 1], port, lab.folder):
        monkeypatch.setenv("MLFLOW_TRACKING_URI", f"http://127.0.0.1:{port}")
        lab("run", "open_external=true")
        link = re.search(r"http://127\S+", lab("ui"))[0]
        page.goto(link)
        page.get_by_text("first look, Cohort 2", exact=True).wait_for()
        page.goto(f"{link.partition('?')[0]}/{lab.summary['run_id']}/artifacts/submission/result.md")
        page.get_by_text("External-validation integrity declaration").first.wait_for()
        page.get_by_text("report.html", exact=True).first.click()
        report = page.frame_locator("iframe")
        assert report.locator(".verdict").inner_text() == lab.summary["verdict"]
        report.get_by_role("link", name="Limitations").click()
        assert abs(report.locator("#limitations").evaluate("title => title.getBoundingClientRect().top")) < 5
