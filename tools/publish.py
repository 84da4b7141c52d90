"""Build what a repository publishes: DIRECTORY/site for the web, and DIRECTORY/colab for its `colab` branch."""

import argparse
import re
import shutil
import subprocess
import sys
from pathlib import Path

import nbformat

from tools.cells import CHAPTERS, ROOT
from tools.site.pages import COLAB_BRANCH, build_site
from tools.stamp import get_colab_url, stamp_notebook, validate_url


def write_colab_copies(output_directory: Path, repository_url: str, wheel_name: str) -> None:
    """Write chapters that install `wheel_name` from COLAB_BRANCH. Links become absolute: Colab opens one file alone."""
    notebook_directory = output_directory / "notebooks"
    notebook_directory.mkdir(parents=True)
    colab_url = get_colab_url(repository_url, COLAB_BRANCH)
    for chapter in CHAPTERS:
        path = shutil.copyfile(chapter, notebook_directory / chapter.name)
        stamp_notebook(path, f"{repository_url}/raw/{COLAB_BRANCH}/{wheel_name}")
        notebook = nbformat.read(path, 4)
        for cell in notebook.cells:
            if cell.cell_type == "markdown":
                cell.source = re.sub(r"\]\((?=\w+\.ipynb)", f"]({colab_url}", cell.source)
                cell.source = cell.source.replace("](../", f"]({repository_url}/blob/HEAD/")
        nbformat.write(notebook, path)


def build_wheel(output_directory: Path) -> Path:
    command = [sys.executable, "-m", "pip", "wheel", "--quiet", "--no-deps", "--wheel-dir", str(output_directory)]
    subprocess.run([*command, ROOT], check=True)
    (wheel,) = output_directory.glob("*.whl")
    return wheel


def build_artifacts(repository_url: str, output_directory: Path) -> None:
    validate_url(repository_url)
    if not repository_url.startswith("http"):
        raise ValueError(f"`repository_url` must start with https:// or http://; got {repository_url!r}.")
    if output_directory.exists():
        raise ValueError(f"`output_directory` {output_directory} exists. Remove it, or pass another directory.")
    repository_url = repository_url.rstrip("/").removesuffix(".git")
    build_site(output_directory / "site", repository_url)
    wheel = build_wheel(output_directory / COLAB_BRANCH)
    write_colab_copies(output_directory / COLAB_BRANCH, repository_url, wheel.name)


if __name__ == "__main__":
    parser = argparse.ArgumentParser(prog="python -m tools.publish", description=__doc__)
    parser.add_argument("repository_url", help="the URL of the repository's web page")
    parser.add_argument("output_directory", type=Path, help="a directory that does not exist yet")
    options = parser.parse_args()
    try:
        build_artifacts(options.repository_url, options.output_directory)
    except ValueError as error:
        parser.exit(1, f"{error}\n")
