"""Rebuild a submission around the assignment's own given and test cells, and collect its written answers."""

import ast
import re
from collections import defaultdict
from dataclasses import dataclass, field
from typing import Any

import nbformat
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell
from nbgrader.utils import is_solution

from tools.homework.assignments import get_grade_id, get_graded_cells

HIDDEN_TESTS = re.compile(r"(?ms)^#+ BEGIN HIDDEN TESTS$.*?^#+ END HIDDEN TESTS$")


@dataclass
class RepairedSubmission:
    """`cells` are to be run in order. A part of a check has its grade id as `metadata.check`."""

    cells: list[Any] = field(default_factory=list)
    written_answers: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


def parse_notebook(content: bytes) -> list[Any]:
    """Return the notebook's cells, or raise ValueError."""
    try:
        cells = nbformat.reads(content.decode("utf-8-sig"), 4).cells
        for cell in cells:
            if not all(isinstance(value, str) for value in (cell.cell_type, cell.source, get_grade_id(cell))):
                raise TypeError(cell)
    except Exception as error:  # nbformat raises many exception types for a corrupt file.
        raise ValueError("the file is corrupt, or is not a notebook") from error
    return cells


def split_check(cell: Any) -> list[Any]:
    """Return a test cell as its visible and its hidden parts, so that each has the whole timeout."""
    match = HIDDEN_TESTS.search(cell.source)
    start = match.start() if match else len(cell.source)
    sources = [cell.source[:start].rstrip(), cell.source[start:]]
    return [new_code_cell(source, metadata={"check": get_grade_id(cell)}) for source in sources if source]


def select_original(cells: list[Any], released_cell: Any) -> Any:
    """Return the original among the `cells` that have one grade id. A copy gets a new cell id, or else comes later.

    If the original of an answer is still blank, a copy that is not is the answer.
    """
    answered = [cell for cell in cells if is_solution(released_cell) and is_edited(cell, released_cell)]
    return min(answered or cells, key=lambda cell: cell.get("id") != released_cell.get("id"))


def is_edited(cell: Any, released_cell: Any) -> bool:
    return cell.source.split() != released_cell.source.split()


def is_prose(cell: Any) -> bool:
    """Return whether a cell holds text. A code cell does if it has only comments and strings, or is not Python."""
    if cell.cell_type != "code":
        return True
    try:
        statements = ast.parse(re.sub(r"(?m)^(\s*)[%!]", r"\1pass #", cell.source)).body  # without IPython's magics
    except SyntaxError:
        return True
    return all(isinstance(item, ast.Expr) and isinstance(item.value, ast.Constant) for item in statements)


def collect_written_answers(cells: list[Any], release: Any, result: RepairedSubmission) -> None:
    """Collect all the text that the student added. It belongs to the current written question, or else the next."""
    released_ids = [get_grade_id(cell) for cell in release.cells]
    manual_ids = list(get_graded_cells(release, manual=True))
    if not manual_ids:
        return
    released_lines = {line.strip() for cell in release.cells for line in cell.source.splitlines()} - {""}
    texts = defaultdict(list)
    question_id = None
    for cell in cells:
        grade_id = get_grade_id(cell)
        if grade_id and grade_id in released_ids:
            later_ids = released_ids[released_ids.index(grade_id) :]
            question_id = next((later_id for later_id in later_ids if later_id in manual_ids), manual_ids[-1])
        if question_id and (grade_id == question_id or (not grade_id and is_prose(cell))):
            text = "\n".join(line for line in cell.source.splitlines() if line.strip() not in released_lines).strip()
            if text:
                texts[question_id].append(text)
            if text and not grade_id:
                result.notes.append(f"`{question_id}` includes text from outside its cell.")
    for grade_id in manual_ids:
        result.written_answers[grade_id] = "\n\n".join(texts[grade_id])
        if not texts[grade_id]:
            result.notes.append(f"No text was found for `{grade_id}`.")


def repair_submission(content: bytes, assignment: Any, release: Any) -> RepairedSubmission:
    """Return the cells to run for a submitted notebook, with a note for everything that was changed or not found."""
    cells = parse_notebook(content)
    checks = get_graded_cells(assignment)
    manual_cells = get_graded_cells(assignment, manual=True)
    released_cells = {
        grade_id: cell for cell in release.cells if (grade_id := get_grade_id(cell)) and cell.cell_type == "code"
    }
    cells_by_id = defaultdict(list)
    for cell in cells:
        if get_grade_id(cell) in released_cells:
            cells_by_id[get_grade_id(cell)].append(cell)
    if not cells_by_id.keys() & checks.keys():
        raise ValueError("it has none of this assignment's test cells")
    originals = {key: select_original(group, released_cells[key]) for key, group in cells_by_id.items()}
    result = RepairedSubmission()
    for cell in cells:
        grade_id = get_grade_id(cell)
        if grade_id in originals:
            result.cells += rebuild_cell(cell, originals[grade_id], released_cells[grade_id], checks, result.notes)
        elif cell.cell_type == "code" and grade_id not in manual_cells:
            result.cells.append(new_code_cell(cell.source))
        else:
            result.cells.append(new_markdown_cell(cell.source))
    given_cells = []
    for grade_id, cell in released_cells.items():
        if grade_id in originals:
            continue
        if is_solution(cell):
            result.notes.append(f"The answer cell `{grade_id}` is missing.")
            continue
        result.notes.append(f"`{grade_id}` was missing, and was restored.")
        if grade_id in checks:
            result.cells += split_check(checks[grade_id])
        else:
            given_cells.append(new_code_cell(cell.source))
    result.cells[:0] = given_cells
    collect_written_answers(cells, release, result)
    return result


def rebuild_cell(cell: Any, original: Any, released_cell: Any, checks: dict[str, Any], notes: list[str]) -> list[Any]:
    """Return the cells to run in place of a submitted answer, check or given cell, or of a copy of one."""
    grade_id = get_grade_id(cell)
    if grade_id in checks:
        if cell is not original:
            notes.append(f"A copy of the check `{grade_id}` was not run.")
            return [new_raw_cell(cell.source)]
        if is_edited(cell, released_cell):
            notes.append(f"The check `{grade_id}` was edited, and was restored.")
        return split_check(checks[grade_id])
    # The student's version runs first, so that what it adds is defined, and what it redefines is then restored.
    if not is_solution(released_cell):
        if not is_edited(cell, released_cell):
            return [new_code_cell(released_cell.source)]
        notes.append(f"The given cell `{grade_id}` was edited. It ran, and then the original did.")
        return [new_code_cell(cell.source), new_code_cell(released_cell.source)]
    if cell is not original:
        notes.append(f"The answer `{grade_id}` has a copy. The original was marked, unless it was blank.")
        return [new_code_cell(cell.source), new_code_cell(original.source)]
    return [new_code_cell(cell.source)]
