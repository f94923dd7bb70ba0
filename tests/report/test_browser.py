import os
import shutil
from dataclasses import replace

import pytest

playwright = pytest.importorskip("playwright.sync_api")
CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
QUIET = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-first-run",
]
pytestmark = pytest.mark.skipif(CHROMIUM is None, reason="There is no Chromium on the PATH.")


@pytest.fixture(scope="module")
def file(awkward, tmp_path_factory):
    path = tmp_path_factory.mktemp("report") / "report.html"
    page = replace(awkward, notes=["<b>note"], code="featsieve '</pre>'").to_html()
    path.write_text(page, encoding="utf-8")
    return path


@pytest.fixture(scope="module")
def browser():
    root = hasattr(os, "geteuid") and os.geteuid() == 0
    with playwright.sync_playwright() as driver:
        yield driver.chromium.launch(
            executable_path=CHROMIUM, args=QUIET, chromium_sandbox=not root
        )


@pytest.fixture
def page(browser, file):
    """The open report. Whatever a test does, it must stay silent and ask for nothing."""
    page, events, requests = browser.new_page(offline=True), [], []
    for event in ("console", "pageerror", "dialog"):
        page.on(event, lambda happened: events.append(happened))
    page.on("request", lambda request: requests.append(request.url))
    page.goto(file.as_uri())
    yield page
    page.close()
    assert events == []
    assert [url for url in requests if not url.startswith("data:")] == [file.as_uri()]


def column(page, number):
    return page.locator(f"#panel tbody tr > :nth-child({number})").all_inner_texts()


def test_every_figure_loads_and_is_described(page):
    images = page.evaluate("[...document.images].map(i => i.naturalWidth > 200 && i.alt !== '')")
    assert images == [True] * 4


def test_names_stay_text_and_fit_the_page(page, awkward):
    assert column(page, 2) == list(awkward.panel["feature"])
    assert page.locator("#data li").first.inner_text() == "<b>note"
    assert page.locator("pre").inner_text() == "featsieve '</pre>'"


def test_a_phone_hides_nothing_without_a_cue_and_keeps_figures_legible(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.wait_for_selector("#heatmap .scrolling.wide")
    assert page.evaluate("document.documentElement.scrollWidth") <= 390
    cells = "[...document.querySelectorAll('#panel td')].map(c => c.getBoundingClientRect().right)"
    assert max(page.evaluate(cells)) <= 390
    assert min(page.evaluate("[...document.images].map(i => i.width / i.naturalWidth)")) > 0.74


def test_a_phone_sorts_keeps_the_first_column_in_view_and_labels_brackets(page):
    page.set_viewport_size({"width": 390, "height": 800})
    page.locator("#panel").get_by_role("button", name="Rank").click()
    assert column(page, 1)[0] == "25"
    page.locator("#coefficients summary").click()
    box = page.locator("#coefficients .scrolling.wide")
    assert box.evaluate("box => (box.scrollLeft = 200, box.scrollLeft)") > 100
    assert box.locator("tbody th").first.bounding_box()["x"] >= 0
    label = "e => getComputedStyle(e, '::before').content"
    assert page.locator("#scores .bracket").first.evaluate(label) == '"95% interval "'


def test_the_whole_panel_is_copied_at_any_size(page, awkward):
    page.evaluate("addEventListener('copy', e => window.copied = e.target.value)")
    page.get_by_role("button", name="Copy the list").click()
    assert page.evaluate("copied").split("\n") == awkward.panel["feature"].tolist()
    page.get_by_role("button", name="Copy all 20").click()
    assert page.evaluate("copied").split("\n") == awkward.panel["feature"].tolist()[:20]


def test_print_shows_what_was_folded_and_fits_the_paper(page):
    assert not page.locator("#coefficients table").is_visible()
    page.set_viewport_size({"width": 673, "height": 1000})  # A4, within the margins
    page.emulate_media(media="print")
    assert page.locator("#coefficients table").evaluate("table => table.checkVisibility()")
    assert not page.locator("button.copy").first.is_visible()
    assert page.evaluate("document.documentElement.scrollWidth") <= 673


def test_a_short_name_is_not_broken_at_its_hyphen(page):
    page.set_viewport_size({"width": 390, "height": 800})
    lines = "e => (e.textContent = 'HLA-'.repeat(20), e.getClientRects().length)"
    assert page.locator("#verdict .name", has_text="gene").first.evaluate(lines) == 1


def test_a_table_that_is_copied_keeps_its_columns(page):
    for table in page.locator("table:visible").all():
        lines = table.inner_text().strip().split("\n")
        assert len(lines) == table.locator("tr").count()
        assert len({line.count("\t") for line in lines}) == 1


def test_a_figure_can_be_saved(page):
    with page.expect_download() as saving:
        page.locator("#scores a.save").click()
    assert saving.value.suggested_filename == "scores.svg"
    assert "panel size, K" in saving.value.path().read_text(encoding="utf-8")


def test_the_panel_sorts_by_mouse_and_by_keyboard(page, awkward):
    page.get_by_role("button", name="Rank").click()
    assert column(page, 1) == [str(rank) for rank in range(25, 0, -1)]
    page.keyboard.press("Tab")
    page.keyboard.press("Enter")
    genes = [int(name[4:]) for name in column(page, 2) if name.startswith("gene")]
    assert len(genes) == 22
    assert genes == sorted(genes)
    page.keyboard.press("Tab")
    page.keyboard.press("Space")
    assert column(page, 3) == [f"{share:.0%}" for share in sorted(awkward.panel["stability"])]
    assert page.locator("[aria-sort=ascending]").all_inner_texts() == ["Stability"]
