"""The report and the MLflow UI, in headless Chromium."""

import csv
import json
import re
import shutil
import sys

import pytest

from lab import Lab, command, free_port, process, serving

NASTY = ["<img src=x onerror=alert(1)>", "a | b |", '"""\'; import os #', "=cmd(1)", "$x^$ {y} \\n"]


@pytest.fixture
def page():
    from playwright.sync_api import sync_playwright

    if not (chromium := shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")):
        pytest.skip("Chromium is not on PATH")
    with sync_playwright() as playwright:
        flags = ["--disable-quic", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
        browser = playwright.chromium.launch(executable_path=chromium, args=flags)
        page = browser.new_page(viewport={"width": 1800, "height": 1000})
        page.set_default_timeout(90_000)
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
    assert len(cells) == 6 * 14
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


def test_the_mlflow_ui_compares_candidates_and_shows_the_result(page, tmp_path):
    command("run", f"workdir={tmp_path}", "protocol.permutations=5", "study.simulation.genes=500")
    summary, port = json.loads((tmp_path / "outputs/demo/summary.json").read_text()), free_port()
    with serving([sys.executable, "-m", "cohortlock", "ui", f"port={port}"], port, tmp_path):
        link = re.search(r"http://127\S+", (tmp_path / "server.log").read_text())[0]
        page.goto(link)
        page.get_by_text("capped_cpm / pca / ridge", exact=True).first.wait_for()
        page.get_by_role("columnheader", name="oof_auroc_C").first.wait_for()
        area = summary["metrics"]["internal_oof_c1"]["combined"]["fold_auroc"]
        page.get_by_role("gridcell", name=str(area)[:4]).first.wait_for()
        for recipe in ("capped_cpm / pca / ridge", "capped_cpm / f_test / ridge"):
            page.get_by_role("row").filter(has=page.get_by_text(recipe, exact=True)).get_by_role(
                "checkbox"
            ).first.check()
        page.get_by_role("button", name="Compare").click()
        page.get_by_text("Comparing 2 Runs").first.wait_for()
        run = f"{link.partition('?')[0]}/{summary['run_id']}"
        page.goto(run)
        page.get_by_text(summary["verdict"]).first.wait_for()
        page.goto(f"{run}/artifacts/submission/result.md")
        page.get_by_text("External-validation integrity declaration").first.wait_for()
        page.get_by_text("report.html", exact=True).first.click()
        assert page.frame_locator("iframe").locator(".verdict").inner_text() == summary["verdict"]
