"""The files that the publish workflow pushes to the `colab` branch, and installing the kit from them."""

import html
import json
import re
import shutil
import zipfile

import nbformat
import pytest

from tests.publishing.conftest import run_git
from tests.test_install import MOCK_COLAB, python, requires_posix, run_command  # noqa: F401
from tools.cells import CHAPTERS, ROOT

pytest.importorskip("myst_nb", reason="the teach extra is not installed")

from tools.publish import write_colab_copies  # noqa: E402
from tools.site.pages import stage_files  # noqa: E402

pytestmark = requires_posix

REPOSITORY_URL = "https://github.com/OWNER/NAME"
COLAB_URL = "https://colab.research.google.com/github/OWNER/NAME/blob/colab/notebooks/"
BINARY_SUFFIXES = (".png", ".npz", ".keras", ".whl", ".zip", ".jpg")
HIDDEN_BLOCK = re.compile(r"(?s)BEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)[^\n]*\n(.*?)\n[^\n]*END [A-Z]")


def list_branch_files(host):
    return set(run_git(host.origin, "ls-tree", "-r", "--name-only", "colab").decode().split())


def remove_whitespace(text):
    return re.sub(r"\s+", "", text)


def extract_text(file_name, content):
    """Return the searchable text of a file: a notebook's cell sources, or a page without its tags."""
    if file_name.endswith(BINARY_SUFFIXES):
        return ""
    text = content.decode("utf-8", "replace")
    if file_name.endswith(".ipynb"):
        return "".join("".join(cell["source"]) for cell in json.loads(text)["cells"])
    if file_name.endswith(".html"):
        return html.unescape(re.sub(r"<[^>]*>", "", text))
    return text


def test_published_chapter_installs_the_kit_from_its_own_repository(host, python, tmp_path, monkeypatch):  # noqa: F811
    monkeypatch.setenv("no_proxy", "127.0.0.1")
    chapter = nbformat.reads(run_git(host.origin, "show", f"colab:notebooks/{CHAPTERS[1].name}").decode(), 4)
    script = MOCK_COLAB + chapter.cells[1].source
    script += "\nimport mnistkit as mk\nprint(mk.load_mnist()[1].labels[0], mk.__file__)"
    label, module_path = run_command(python, "-c", script, cwd=tmp_path).split()[-2:]
    assert label == "7"
    assert module_path.startswith(str(tmp_path))


def test_republishing_keeps_old_wheels_and_removes_old_chapters(host, tmp_path):
    build_directory = host.published / "colab"
    (wheel,) = build_directory.glob("*.whl")
    chapter_paths = [f"notebooks/{chapter.name}" for chapter in CHAPTERS]
    assert list_branch_files(host) == {wheel.name, *chapter_paths}
    first_commit = run_git(host.origin, "rev-parse", "colab")
    host.push()
    assert run_git(host.origin, "rev-parse", "colab") == first_commit

    backup_directory = tmp_path / "backup"
    shutil.move(build_directory, backup_directory)
    try:
        shutil.copytree(backup_directory / "notebooks", build_directory / "notebooks")
        (build_directory / chapter_paths[-1]).unlink()
        (build_directory / "next.whl").touch()
        host.push()
    finally:
        shutil.rmtree(build_directory)
        shutil.move(backup_directory, build_directory)
    assert list_branch_files(host) == {wheel.name, "next.whl", *chapter_paths[:-1]}


def test_colab_copies_link_to_each_other_in_colab(tmp_path):
    write_colab_copies(tmp_path, REPOSITORY_URL, "kit.whl")
    cells = [cell for path in tmp_path.glob("notebooks/*") for cell in nbformat.read(path, 4).cells]
    assert sum(f'KIT = "{REPOSITORY_URL}/raw/colab/kit.whl"' in cell.source for cell in cells) == len(CHAPTERS)
    markdown = "\n".join(cell.source for cell in cells if cell.cell_type == "markdown")
    links = set(re.findall(r"\]\(([^)#]+\.ipynb)", markdown))
    assert links
    assert links <= {COLAB_URL + chapter.name for chapter in CHAPTERS}


def test_site_links_each_chapter_to_colab(tmp_path):
    stage_files(ROOT, tmp_path, REPOSITORY_URL)
    link_template = '<a href="' + COLAB_URL + '{}">Open in Colab'
    assert link_template.format(CHAPTERS[0].name) in (tmp_path / "pages/index.md").read_text("utf-8")
    for chapter in CHAPTERS:
        title_cell = nbformat.read(tmp_path / "pages/notebooks" / chapter.name, 4).cells[0]
        assert link_template.format(chapter.name) in title_cell.source


def test_no_homework_solution_is_published(host):
    files = {str(path): path.read_bytes() for path in host.published.rglob("*") if path.is_file()}
    for pattern in ("colab/*.whl", "site/*.zip"):
        with zipfile.ZipFile(next(host.published.glob(pattern))) as archive:
            files |= {name: archive.read(name) for name in archive.namelist()}
    published_text = remove_whitespace("".join(extract_text(name, content) for name, content in files.items()))
    homework_paths = ROOT.glob("homework/source/*/*.ipynb")
    homework_text = "".join(extract_text(path.name, path.read_bytes()) for path in homework_paths)
    hidden_blocks = HIDDEN_BLOCK.findall(homework_text)
    assert len(hidden_blocks) > 40
    assert not [block for block in hidden_blocks if remove_whitespace(block) in published_text]
    public_code = remove_whitespace("return 1 / (1 + np.exp(-z))")
    assert published_text.count(public_code) >= 4, "the search must cover pages and notebooks"
