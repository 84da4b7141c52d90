"""Find the assignments, and generate the students' copies with nbgrader."""

import io
import logging
import re
import tempfile
import warnings
from pathlib import Path
from typing import Any

import nbformat
from nbgrader.converters import GenerateAssignment, NbGraderException
from nbgrader.coursedir import CourseDirectory
from nbgrader.utils import is_grade, is_solution
from sqlalchemy.exc import SAWarning

from tools.cells import CHAPTERS, ROOT
from tools.stamp import stamp_notebook, validate_url

HOMEWORK = ROOT / "homework"


def find_assignments(source_directory: Path) -> dict[str, Path]:
    """Return the notebooks with solutions by name. The layout is that of nbgrader's `source`: NAME/NAME.ipynb."""
    paths = sorted(source_directory.glob("*/*.ipynb"))
    assignments = {path.stem: path for path in paths if path.stem == path.parent.name}
    if not assignments:
        raise ValueError(f"--source {source_directory} contains no assignment. Expected NAME/NAME.ipynb.")
    return assignments


def select_assignment(source_directory: Path, name_or_number: str) -> Path:
    assignments = find_assignments(source_directory)
    matches = [path for name, path in assignments.items() if name_or_number in (name, name.partition("_")[0])]
    if len(matches) != 1:
        raise ValueError(f"`assignment` must identify one of {', '.join(assignments)}; got {name_or_number!r}.")
    return matches[0]


def get_grade_id(cell: Any) -> str:
    """Return the cell's nbgrader id, or "" if it has none."""
    return cell.metadata.get("nbgrader", {}).get("grade_id", "")


def get_graded_cells(notebook: Any, manual: bool = False) -> dict[str, Any]:
    """Return the test cells by grade id or, if `manual`, the cells for written answers."""
    return {get_grade_id(cell): cell for cell in notebook.cells if is_grade(cell) and is_solution(cell) == manual}


def generate_release(assignment_path: Path) -> Any:
    """Return the students' notebook: the assignment without its solutions, hidden tests and mark scheme."""
    name = assignment_path.stem
    setup_cell = nbformat.from_dict(nbformat.read(CHAPTERS[0], 4).cells[1] | {"id": "setup"})
    instructions = (HOMEWORK / "instructions.md").read_text("utf-8")
    notebook = nbformat.read(assignment_path, 4)
    notebook.cells[1:1] = [setup_cell, nbformat.v4.new_markdown_cell(instructions, id="instructions")]
    log_stream = io.StringIO()  # nbgrader only logs the cause of a failure.
    logger = logging.Logger("nbgrader", logging.ERROR)
    logger.addHandler(logging.StreamHandler(log_stream))
    with tempfile.TemporaryDirectory() as root:
        source_path = Path(root, "source", name, assignment_path.name)
        source_path.parent.mkdir(parents=True)
        nbformat.write(notebook, source_path)
        converter = GenerateAssignment(CourseDirectory(root=root, assignment_id=name), log=logger)
        try:
            with warnings.catch_warnings(action="ignore", category=SAWarning):  # from nbgrader's database queries
                converter.start()
        except NbGraderException as error:
            causes = re.findall(r"(?m)^[\w.]*?(\w*Error\b.*)", log_stream.getvalue())
            raise ValueError(causes[-1] if causes else str(error)) from error
        return nbformat.read(Path(root, "release", name, assignment_path.name), 4)


def release_assignments(source_directory: Path, output_directory: Path, wheel_url: str = "") -> list[Path]:
    """Write the students' copy of each assignment. No file is overwritten."""
    validate_url(wheel_url)
    if wheel_url and not wheel_url.endswith(".whl"):
        raise ValueError(f"--kit must be the URL of a .whl file; got {wheel_url!r}.")
    output_paths = {path: output_directory / path.name for path in find_assignments(source_directory).values()}
    require_nonexistent(*output_paths.values())
    output_directory.mkdir(parents=True, exist_ok=True)
    for assignment_path, output_path in output_paths.items():
        nbformat.write(generate_release(assignment_path), output_path)
        stamp_notebook(output_path, wheel_url)
    return list(output_paths.values())


def require_nonexistent(*paths: Path) -> None:
    for path in paths:
        if path.exists():
            raise ValueError(f"{path} already exists and is not overwritten. Remove it, or pass another path.")
