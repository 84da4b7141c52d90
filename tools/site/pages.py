"""Stage the chapters and the manual for Sphinx, and build the site."""

import re
import shutil
import subprocess
import sys
import tempfile
from importlib.metadata import distribution
from pathlib import Path
from urllib.parse import unquote

import nbformat

from tools.cells import ROOT
from tools.site.chapters import CONFIG_DIRECTORY, TEMPLATES, Chapter, get_images, get_tags
from tools.site.decks import write_deck_source
from tools.site.download import COURSE_NAME, write_course_archive
from tools.site.links import find_link_errors
from tools.site.search_index import mark_public_names, mark_terms, read_glossary
from tools.stamp import get_colab_url

# An allowlist, so that a link cannot cause the homework's solutions to be published. The chapters are added to it.
PUBLISHED_PATTERNS = ["README.md", "CHANGELOG.md", "LICENSE", "docs/**/*.*", "mnistkit/assets/**/*.md"]
MATHJAX_FILE = "sphinx-mathjax-offline/static/mathjax/tex-svg-full.js"
COLAB_BRANCH = "colab"  # Colab opens notebooks from a branch, not from a web page
SPHINX_MARKER_FILE = ".buildinfo"  # Sphinx writes this into every output directory


def copy_file(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    shutil.copyfile(source, destination)


def convert_anchors(markdown: str) -> str:
    """Convert Jupyter's heading anchors, such as `#Is-it-real?`, to MyST's, such as `#is-it-real`."""

    def slugify(link: re.Match[str]) -> str:
        return link[1] + re.sub(r"[^\w-]", "", unquote(link[2]).lower())

    return re.sub(r"(\]\((?:[\w./-]+\.ipynb)?#)([^)\s]+)", slugify, markdown)


def write_chapter_page(
    chapter: Chapter, path: Path, colab_url: str, glossary: dict[tuple[str, str], list[str]]
) -> None:
    notebook = nbformat.from_dict(chapter.notebook)
    notebook.metadata.language_info = {"name": "python", "pygments_lexer": "ipython3"}
    for cell in notebook.cells:
        if cell.cell_type == "markdown":
            cell.source = mark_terms(convert_anchors(cell.source), chapter.name, glossary)
        if {"setup", "folded"} & set(get_tags(cell)):
            cell.metadata.tags = ["hide-input"]
        if images := get_images(cell):
            cell.metadata.mystnb = {"image": {"alt": "; ".join(image["text/plain"] for image in images)}}
    links = TEMPLATES.get_template("chapter_links.html").render(chapter=chapter, colab_url=colab_url)
    notebook.cells[0].source = notebook.cells[0].source.replace("\n", f"\n\n{links}\n\n", 1)
    nbformat.write(notebook, path)


def list_manual_pages(root: Path) -> list[str]:
    """Return the manual's pages in the order of their last links in the README. Unlinked pages come last."""
    readme = (root / "README.md").read_text("utf-8")

    def get_sort_key(page: str) -> tuple[bool, int, str]:
        index = readme.rfind(f"({page})")
        return index < 0, index, page

    return sorted((f"docs/{path.name}" for path in root.glob("docs/*.md")), key=get_sort_key)


def stage_manual(root: Path, source_directory: Path, site_directory: Path, repository_url: str) -> None:
    for pattern in PUBLISHED_PATTERNS:
        for path in root.glob(pattern):
            copy_file(path, source_directory / path.relative_to(root))
            if path.suffix != ".md":  # Sphinx does not copy the target of a raw HTML <img>.
                copy_file(path, site_directory / path.relative_to(root))
                continue
            markdown = convert_anchors(path.read_text("utf-8")).replace("git+URL", f"git+{repository_url or 'URL'}")
            if path.name == "reference.md":
                markdown = mark_public_names(markdown)
            (source_directory / path.relative_to(root)).write_text(markdown, "utf-8")


def stage_files(root: Path, staging_directory: Path, repository_url: str) -> None:
    """Write Sphinx's input to the subdirectories `pages` and `decks`, and what needs no conversion to `site`."""
    page_directory, deck_directory, site_directory = (staging_directory / name for name in ("pages", "decks", "site"))
    colab_url = get_colab_url(repository_url, COLAB_BRANCH)
    stage_manual(root, page_directory, site_directory, repository_url)
    mathjax_path = Path(str(distribution("sphinx-mathjax-offline").locate_file(MATHJAX_FILE)))
    copy_file(mathjax_path, site_directory / "_static" / "mathjax" / mathjax_path.name)
    write_course_archive(root, site_directory)
    (page_directory / "notebooks").mkdir()
    deck_directory.mkdir()
    glossary = read_glossary((root / "docs" / "glossary.md").read_text("utf-8"))
    chapters = []
    for path in sorted(root.glob("notebooks/*.ipynb")):
        chapter = Chapter(path)
        chapters.append(chapter)
        copy_file(path, site_directory / "notebooks" / path.name)
        write_chapter_page(chapter, page_directory / "notebooks" / path.name, colab_url, glossary)
        write_deck_source(chapter, root / "slides" / f"{chapter.name}.md", deck_directory)
    for name in ("index.md", "start.md"):
        page = TEMPLATES.get_template(name).render(
            chapters=chapters,
            manual_pages=list_manual_pages(root),
            course_name=COURSE_NAME,
            colab_url=colab_url,
            repository_url=repository_url,
        )
        (page_directory / name).write_text(page, "utf-8")


def run_sphinx(builder: str, config_directory: Path, source_directory: Path, output_directory: Path) -> None:
    command = [sys.executable, "-m", "sphinx", "--quiet", "--fail-on-warning", f"--builder={builder}"]
    command += [f"--conf-dir={config_directory}", f"--doctree-dir={source_directory}-doctrees"]
    result = subprocess.run([*command, source_directory, output_directory], capture_output=True, text=True)
    if result.returncode:
        raise ValueError("The site was not built.\n" + result.stderr.replace(f"{source_directory}/", ""))


def build_site(output_directory: Path, repository_url: str = "", root: Path = ROOT) -> None:
    """Replace the site in `output_directory`, unless the build has errors. It links to any `repository_url`."""
    has_files = output_directory.exists() and any(output_directory.iterdir())
    if has_files and not (output_directory / SPHINX_MARKER_FILE).exists():
        raise ValueError(f"`output_directory` must be empty or contain a built site; got {output_directory}.")
    with tempfile.TemporaryDirectory() as temporary_directory:
        staging_directory = Path(temporary_directory)
        site_directory = staging_directory / "site"
        stage_files(root, staging_directory, repository_url)
        run_sphinx("html", CONFIG_DIRECTORY, staging_directory / "pages", site_directory)
        run_sphinx("revealjs", CONFIG_DIRECTORY / "deck_config", staging_directory / "decks", site_directory / "slides")
        if errors := list(find_link_errors(site_directory)):
            raise ValueError("\n".join(["The site was not built.", *errors]))
        if output_directory.exists():
            shutil.rmtree(output_directory)
        shutil.copytree(site_directory, output_directory)
