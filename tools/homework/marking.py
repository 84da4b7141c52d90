"""Run submissions with the hidden tests, and write the table of scores."""

import os
import shutil
import tempfile
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import nbformat
from nbclient import NotebookClient
from nbclient.exceptions import CellTimeoutError, DeadKernelError
from nbgrader.preprocessors import LimitOutput
from traitlets.config import Config

from mnistkit.io.writing import write_table
from tools.homework.assignments import generate_release, get_graded_cells, require_nonexistent
from tools.homework.repair import repair_submission
from tools.homework.submissions import SubmittedFile, find_submissions

TIMEOUT_REPLY = {"status": "error", "ename": "CellTimeoutError", "evalue": "", "traceback": []}


@dataclass
class MarkingResult:
    """`scores` is empty if the submission could not be marked, which differs from scores of zero."""

    scores: dict[str, float] = field(default_factory=dict)
    written_answers: dict[str, str] = field(default_factory=dict)
    notes: list[str] = field(default_factory=list)


class Marker:
    def __init__(self, assignment_path: Path, output_directory: Path, timeout_seconds: int) -> None:
        self.assignment_path = assignment_path
        self.output_directory = output_directory
        self.timeout_seconds = timeout_seconds
        self.assignment = nbformat.read(assignment_path, 4)
        self.release = generate_release(assignment_path)
        checks = get_graded_cells(self.assignment)
        self.max_scores = {grade_id: float(cell.metadata.nbgrader.points) for grade_id, cell in checks.items()}

    def mark_file(self, file: SubmittedFile) -> MarkingResult:
        """Run a submitted notebook, and write it with its outputs."""
        try:
            if file.error:
                raise ValueError(file.error)
            submission = repair_submission(file.content, self.assignment, self.release)
        except ValueError as error:
            return MarkingResult(notes=[f"Not marked: {error}."])
        result = MarkingResult(written_answers=submission.written_answers, notes=submission.notes)
        notebook = nbformat.v4.new_notebook(cells=submission.cells, metadata=self.assignment.metadata)
        try:
            failed_ids, timeout_count = self._run_notebook(notebook)
        except (DeadKernelError, CellTimeoutError) as error:
            result.notes.insert(0, f"Not marked: its kernel died or could not be interrupted ({type(error).__name__}).")
        else:
            result.scores = {key: score * (key not in failed_ids) for key, score in self.max_scores.items()}
            if timeout_count:
                result.notes.append(f"Cells stopped after {self.timeout_seconds} s: {timeout_count}.")
        output_path = self.output_directory / file.path
        output_path.parent.mkdir(parents=True, exist_ok=True)
        notebook, _ = LimitOutput().preprocess(notebook, {})
        nbformat.write(notebook, output_path)
        return result

    def _run_notebook(self, notebook: Any) -> tuple[set[str], int]:
        """Return the grade ids of the checks that failed, and the number of cells that timed out."""
        failed_ids = set()
        error_names = []

        def record_reply(cell: Any, execute_reply: dict[str, Any], **_: Any) -> None:
            if execute_reply["content"]["status"] != "ok":
                error_names.append(execute_reply["content"].get("ename"))
                failed_ids.add(cell.metadata.get("check", ""))

        with tempfile.TemporaryDirectory() as root:
            working_directory = Path(root, "submission")
            shutil.copytree(self.assignment_path.parent, working_directory, ignore=shutil.ignore_patterns("*.ipynb*"))
            config = Config()
            if os.name == "posix":
                config.KernelManager.update(transport="ipc", ip=f"{root}/kernel")
            client = NotebookClient(
                notebook,
                config=config,
                kernel_name="python3",
                timeout=self.timeout_seconds,
                iopub_timeout=self.timeout_seconds,
                raise_on_iopub_timeout=True,
                interrupt_on_timeout=True,
                error_on_timeout=TIMEOUT_REPLY,
                allow_errors=True,
                shutdown_kernel="immediate",
                on_cell_executed=record_reply,
            )
            client.reset_execution_trackers()
            with client.setup_kernel(cwd=str(working_directory)):
                for index, cell in enumerate(notebook.cells):
                    if cell.metadata.get("check") not in failed_ids:  # A check fails with its first part.
                        client.execute_cell(cell, index)
        return failed_ids, error_names.count(TIMEOUT_REPLY["ename"])


def mark_submissions(assignment_path: Path, source: Path, csv_path: Path, timeout_seconds: int) -> None:
    """Write a row of `csv_path` for each submission, and the marked notebooks to a directory of the same name."""
    output_directory = csv_path.with_suffix("")
    require_nonexistent(csv_path, output_directory)
    if csv_path.suffix != ".csv":
        raise ValueError(f"`csv_path` must end in .csv; got {csv_path}.")
    if timeout_seconds < 1:
        raise ValueError(f"--seconds must be at least 1; got {timeout_seconds}.")
    submissions = find_submissions(source) if source.is_dir() or source.suffix.lower() == ".zip" else {}
    if not submissions or not source.exists():
        raise ValueError(f"`submissions` must be a non-empty directory or a .zip file; got {source}.")
    csv_path.parent.mkdir(parents=True, exist_ok=True)
    marker = Marker(assignment_path, output_directory, timeout_seconds)
    manual_ids = list(get_graded_cells(marker.assignment, manual=True))
    total_heading = f"total /{sum(marker.max_scores.values()):g}"
    score_headings = [f"{grade_id} /{score:g}" for grade_id, score in marker.max_scores.items()]
    rows: list[list[object]] = [["student", "file", total_heading, *score_headings, "note", *manual_ids]]
    for student, files in submissions.items():
        notebooks = [file for file in files if not file.error]
        row_files = notebooks or files[:1]
        shared_notes = [f"{file.path} is not marked: {file.error}." for file in files if file not in row_files]
        if len(notebooks) > 1:
            shared_notes.append(f"This is one of {len(notebooks)} notebooks under this name.")
        for file in row_files:
            result = marker.mark_file(file)
            total = sum(result.scores.values()) if result.scores else ""
            scores = [result.scores.get(grade_id, "") for grade_id in marker.max_scores]
            note = " ".join(dict.fromkeys(result.notes + shared_notes))
            written_answers = [result.written_answers.get(grade_id, "") for grade_id in manual_ids]
            rows.append([student, str(file.path), total, *scores, note, *written_answers])
            print(f"{file.path}: {total} {note}", flush=True)
    write_table(rows, csv_path)
