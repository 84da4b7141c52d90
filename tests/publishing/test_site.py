"""The built site and slides, in Chromium."""

import shutil
import subprocess
import sys
import zipfile
from urllib.parse import quote, urlsplit

import nbformat
import pytest

from tools.browser import find_chromium, launch_chromium
from tools.cells import CHAPTERS, ROOT

pytest.importorskip("myst_nb", reason="the teach extra is not installed")

from tools.site.chapters import Chapter  # noqa: E402
from tools.site.decks import write_deck_source  # noqa: E402
from tools.site.download import COURSE_NAME  # noqa: E402
from tools.site.links import find_link_errors  # noqa: E402
from tools.site.pages import build_site  # noqa: E402

PHONE_VIEWPORT = {"width": 375, "height": 667}
LAPTOP_VIEWPORT = {"width": 1280, "height": 720}

FIND_OVERFLOWING_SLIDES_SCRIPT = """() => Reveal.getSlides().filter((slide) => {
    const {h, v} = Reveal.getIndices(slide);
    Reveal.slide(h, v);
    const outer = slide.getBoundingClientRect();
    return [...slide.querySelectorAll("h2, p, pre, img, table, mjx-container > svg")].some((child) => {
        const inner = child.getBoundingClientRect();
        return inner.bottom > outer.bottom || inner.right > outer.right;
    });
}).map((slide) => slide.querySelector("h1, h2").textContent)"""


@pytest.fixture(scope="module")
def browser():
    if not find_chromium():
        pytest.skip("Chromium is not on PATH")
    with launch_chromium() as browser:
        yield browser


@pytest.fixture
def page(browser):
    """A page that fails the test on a network request, a failed request or a JavaScript error."""
    errors = []
    page = browser.new_page(viewport=LAPTOP_VIEWPORT)
    page.route("http*://**", lambda route: route.abort())
    page.on("requestfailed", lambda request: errors.append(request.url))
    page.on("pageerror", lambda error: errors.append(str(error)))
    yield page
    page.close()
    assert errors == []


def open_deck(page, url):
    page.goto(url)
    page.wait_for_selector(".reveal.ready")
    page.evaluate("window.MathJax?.startup?.promise")


@pytest.mark.parametrize("path", CHAPTERS, ids=lambda path: path.stem)
def test_deck_fits_and_has_a_figure_a_formula_a_prediction_and_a_recap(site, page, path):
    open_deck(page, (site / "slides" / f"{path.stem}.html").as_uri())
    assert page.evaluate(FIND_OVERFLOWING_SLIDES_SCRIPT) == []
    assert page.locator(".slides img[alt]").count() > 0
    assert page.locator(".math svg").count() > 0
    assert page.locator(".math:not(:has(svg)), [data-mjx-error]").count() == 0
    headings = page.locator("h2").all_text_contents()
    assert "Predict" in headings
    assert headings[-1] == "Recap"


def test_overflowing_slide_is_detected(site, page):
    open_deck(page, (site / "slides" / f"{CHAPTERS[0].stem}.html").as_uri())
    page.locator(".slides li").last.evaluate("item => item.innerHTML = `<p>${'word '.repeat(500)}</p>`")
    assert page.evaluate(FIND_OVERFLOWING_SLIDES_SCRIPT) == ["Recap"]


def test_deck_links_to_a_layout_with_one_page_for_each_slide(site, page):
    open_deck(page, (site / "slides" / f"{CHAPTERS[2].stem}.html").as_uri())
    slide_count = page.evaluate("Reveal.getTotalSlides()")
    page.get_by_role("link", name="PDF layout").click()
    page.wait_for_selector(".pdf-page")
    assert page.locator(".pdf-page").count() == slide_count


@pytest.mark.parametrize("reference", ['figure("Not there")', 'figure("Figure")', 'result("Not there")'])
def test_missing_or_ambiguous_output_fails_the_deck(tmp_path, reference):
    (tmp_path / "talk.md").write_text("{{ " + reference + " }}")
    with pytest.raises(ValueError, match=CHAPTERS[1].stem):
        write_deck_source(Chapter(CHAPTERS[1]), tmp_path / "talk.md", tmp_path)


def test_every_page_fits_a_phone_and_renders_images_equations_and_collapsed_solutions(site, page):
    page.set_viewport_size(PHONE_VIEWPORT)
    cells_by_page = {site / "notebooks" / f"{path.stem}.html": nbformat.read(path, 4).cells for path in CHAPTERS}
    for path in [
        site / "index.html",
        site / "start.html",
        site / "README.html",
        *site.glob("docs/*.html"),
        *cells_by_page,
    ]:
        page.goto(path.as_uri())
        page.evaluate("window.MathJax?.startup?.promise")
        assert page.evaluate("document.documentElement.scrollWidth") <= PHONE_VIEWPORT["width"], path.name
        assert page.locator("article .math:not(:has(svg)), [data-mjx-error]").count() == 0, path.name
        if cells := cells_by_page.get(path):
            outputs = [output for cell in cells for output in cell.get("outputs", [])]
            image_count = sum("image/png" in output.get("data", {}) for output in outputs)
            solution_count = sum(cell.source.count("<details>") for cell in cells if cell.cell_type == "markdown")
            assert page.locator(".cell_output img[alt]:not([alt*='.png']):visible").count() >= image_count, path.name
            assert page.get_by_text("read-only copy").is_visible(), path.name
            assert page.locator("article details:not(.hide, [open]):visible").count() == solution_count, path.name


@pytest.mark.parametrize("viewport", [PHONE_VIEWPORT, LAPTOP_VIEWPORT], ids=["phone", "laptop"])
def test_showcase_and_download_are_visible_without_scrolling(site, page, viewport):
    page.set_viewport_size(viewport)
    page.goto((site / "index.html").as_uri())
    boxes = [link.bounding_box() for link in page.locator(".showcase a, article a[href='start.html']").all()]
    assert len(boxes) == 7
    assert max(box["y"] + box["height"] for box in boxes) <= viewport["height"]


def test_chapter_has_no_horizontal_scrolling_in_wider_viewports(site, page):
    page.goto((site / "notebooks" / f"{CHAPTERS[2].stem}.html").as_uri())
    for width in (768, 1024, 1100, 1280, 1366, 1920):
        page.set_viewport_size({"width": width, "height": 720})
        assert page.evaluate("document.documentElement.scrollWidth") <= width


def test_download_installs_the_chapters(site, page, tmp_path):
    page.goto((site / "start.html").as_uri())
    assert "git clone http://127.0.0.1" in page.locator("article").text_content()
    with zipfile.ZipFile(site / page.get_by_role("link", name="Download the course").get_attribute("href")) as archive:
        archive.extractall(tmp_path)
    directory = tmp_path / COURSE_NAME
    assert (directory / "start.py").is_file()
    assert (directory / "pins.txt").is_file()
    subprocess.run([sys.executable, "-m", "hatchling", "build", "--target=wheel"], cwd=directory, check=True)
    subprocess.run([sys.executable, "-m", "mnistkit", "lab", "--copy-only"], cwd=directory, check=True)
    assert len(list(directory.glob("mnistkit-course/*.ipynb"))) == len(CHAPTERS)


def submit_search(page, site, query):
    def serve_file(route):  # from a subdirectory, as GitHub Pages does; search cannot fetch excerpts over file://
        route.fulfill(path=site / urlsplit(route.request.url).path.removeprefix("/NAME/"))

    page.route("http://pages.invalid/NAME/**", serve_file)
    page.goto(f"http://pages.invalid/NAME/search.html?q={quote(query)}", wait_until="networkidle")


@pytest.mark.parametrize(
    ("query", "expected_page", "expected_text"),
    [
        ("learning rate", "02_neurons", "Gradient descent"),
        ("epochs", "03_network", "epoch"),
        ("convolution", "07_convolutional", "The same kernel everywhere"),
        ("CNN", "07_convolutional", "A convolutional network"),
        ("batch normalisation", "07_convolutional", "Batch normalization"),
        ("mk.fit", "reference", "trains a compiled model"),
        ("scribbles", "reference", "scribbles(count"),
    ],
)
def test_first_search_result_is_the_definition(site, page, query, expected_page, expected_text):
    submit_search(page, site, query)
    page_name, anchor = page.locator("#search-results li a").first.get_attribute("href").split("#")
    assert expected_page in page_name
    page.goto((site / page_name).as_uri())
    section_text = page.locator(f"#{anchor}").first.evaluate("target => target.closest('section').textContent")
    assert expected_text in section_text


def test_search_without_results_offers_the_glossary(site, page):
    submit_search(page, site, "zzzzzz")
    assert page.locator("#search-results li").count() == 0
    assert page.locator("article a[href$='glossary.html']").is_visible()


@pytest.mark.parametrize("key", ["Enter", "Space"])
def test_menu_opens_from_the_keyboard_in_a_narrow_window(site, page, key):
    page.set_viewport_size(PHONE_VIEWPORT)
    page.goto((site / "index.html").as_uri())
    assert not page.locator(".sidebar-search").is_visible()
    page.keyboard.press("Tab")
    page.keyboard.press(key)
    page.wait_for_function("document.querySelector('.sidebar-drawer').getBoundingClientRect().left === 0")
    assert page.locator(".sidebar-search").is_visible()


def test_theme_follows_the_browsers_color_scheme(site, page):
    page.goto((site / "index.html").as_uri())
    background_colors = set()
    for color_scheme in ("light", "dark"):
        page.emulate_media(color_scheme=color_scheme)
        background_colors.add(page.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(background_colors) == 2


def test_link_check_finds_each_kind_of_error(tmp_path):
    (tmp_path / "b.html").write_text('<h1 id="here"></h1>')
    valid = '<a href="b.html#here"></a><a href="https://example.invalid"></a><img src="data:,">'
    invalid = '<a href="c.html"></a><a href="b.html#gone"></a><a href="/b.html"></a><img src="//example.invalid/a.png">'
    (tmp_path / "a.html").write_text(valid + invalid)
    assert list(find_link_errors(tmp_path)) == [
        "a.html links to c.html, which is not in the site",
        "a.html links to b.html#gone, whose anchor does not exist",
        "a.html links to /b.html, which is not in the site",
        "a.html loads the external resource //example.invalid/a.png",
    ]


def test_broken_link_fails_the_build_and_keeps_the_previous_site(tmp_path):
    for name in ("course/notebooks", "course/slides", "course/docs", "site"):
        (tmp_path / name).mkdir(parents=True)
    shutil.copy(CHAPTERS[0], tmp_path / "course/notebooks")
    shutil.copy(ROOT / "slides" / f"{CHAPTERS[0].stem}.md", tmp_path / "course/slides")
    (tmp_path / "course/docs/glossary.md").write_text("# Glossary")
    (tmp_path / "course/README.md").write_text("# Course\n\n[Solutions](homework/source/answers.ipynb)")
    (tmp_path / "site/old.html").touch()
    with pytest.raises(ValueError, match="must be empty or contain a built site"):
        build_site(tmp_path / "site", root=tmp_path / "course")
    (tmp_path / "site/.buildinfo").touch()
    with pytest.raises(ValueError, match=r"README.md:3.*homework/source/answers"):
        build_site(tmp_path / "site", root=tmp_path / "course")
    assert (tmp_path / "site/old.html").exists()
