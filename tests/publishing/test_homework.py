"""The students' copies, the scores of sample submissions, and common wrong solutions."""

import csv
import os
import re
import shutil
import zipfile

import nbformat
import pytest
from nbformat.v4 import new_code_cell, new_markdown_cell, new_raw_cell

import mnistkit as mk

pytest.importorskip("nbgrader", reason="the teach extra is not installed")

from tools.homework.__main__ import main  # noqa: E402
from tools.homework.assignments import HOMEWORK, find_assignments, get_graded_cells  # noqa: E402
from tools.homework.repair import repair_submission  # noqa: E402

ASSIGNMENTS = find_assignments(HOMEWORK / "source")
FIRST_ASSIGNMENT = ASSIGNMENTS["1_from_scratch"]
EXPLANATION = {"explanation": "It needs two forward passes for each weight."}
WHEEL_URL = "https://example.invalid/kit.whl"
HIDDEN_REGION = re.compile(r"(?s)BEGIN (?:SOLUTION|HIDDEN TESTS|MARK SCHEME)[^\n]*\n(.*?)\n[^\n]*END [A-Z]")


def get_cells_by_id(notebook):
    return {cell.metadata.nbgrader.grade_id: cell for cell in notebook.cells if "nbgrader" in cell.metadata}


def read_text(path):
    return "\n".join(cell.source for cell in nbformat.read(path, 4).cells)


def read_solutions(path):
    cells = get_cells_by_id(nbformat.read(path, 4))
    return {grade_id: cell.source for grade_id, cell in cells.items() if "BEGIN SOLUTION" in cell.source}


def make_submission(release_path, sources):
    notebook = nbformat.read(release_path, 4)
    for grade_id, source in sources.items():
        get_cells_by_id(notebook)[grade_id].source = source
    return notebook


def run_mark_command(assignment, submission_directory, *options):
    """Return the rows of the CSV file by student."""
    csv_path = submission_directory.parent / "marks.csv"
    main(["mark", assignment, str(submission_directory), str(csv_path), *options])
    with csv_path.open(encoding="utf-8-sig", newline="") as file:
        return {row["student"]: row for row in csv.DictReader(file)}


@pytest.fixture(scope="module")
def release_directory(tmp_path_factory):
    directory = tmp_path_factory.mktemp("release")
    with pytest.MonkeyPatch.context() as patch:
        patch.setenv("PATH", os.defpath)  # as when the virtual environment is not activated
        main(["release", str(directory), "--kit", WHEEL_URL])
    return directory


@pytest.fixture
def submission_directory(tmp_path):
    directory = tmp_path / "submissions"
    directory.mkdir()
    return directory


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_released_copy_has_the_questions_and_no_hidden_regions(release_directory, name):
    released_text = read_text(release_directory / f"{name}.ipynb")
    hidden_regions = HIDDEN_REGION.findall(read_text(ASSIGNMENTS[name]))
    assert len(hidden_regions) >= 11
    assert [region for region in hidden_regions if region in released_text] == []
    assert released_text.count("raise NotImplementedError") == 5
    assert f'KIT = "{WHEEL_URL}"' in released_text


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_points_in_the_headings_and_the_metadata_total_25(name):
    headings = "\n".join(re.findall(r"(?m)^## \d.*", read_text(ASSIGNMENTS[name])))
    assert sum(map(int, re.findall(r"(\d) (?:marks|for)", headings))) == 25
    cells = get_cells_by_id(nbformat.read(ASSIGNMENTS[name], 4))
    assert sum(cell.metadata.nbgrader.get("points", 0) for cell in cells.values()) == 25


@pytest.mark.parametrize("name", ASSIGNMENTS)
def test_correct_submission_gets_the_maximum_score(release_directory, submission_directory, name):
    notebook = make_submission(release_directory / f"{name}.ipynb", read_solutions(ASSIGNMENTS[name]) | EXPLANATION)
    nbformat.write(notebook, submission_directory / "correct.ipynb")
    row = run_mark_command(name[0], submission_directory)["correct"]
    assert (row["total /20"], row["note"]) == ("20.0", ""), row


def make_partial_submission(release_path):
    """Three solved questions, with a warning, a deleted test cell, a duplicated cell and a formula as an answer."""
    solutions = read_solutions(FIRST_ASSIGNMENT)
    sources = {grade_id: solutions[grade_id] for grade_id in ("downsample", "forward", "estimate_gradient")}
    assert "    return" in sources["downsample"]
    sources["downsample"] = sources["downsample"].replace("    return", "    np.log(0)\n    return")
    sources["explanation"] = '=SUM(A1)\nIt is "slow", très.'
    sources["training"] = "pass"
    notebook = make_submission(release_path, sources)
    cells = get_cells_by_id(notebook)
    notebook.cells.remove(cells["forward_pass"])
    notebook.cells.append(nbformat.from_dict(cells["downsample"] | {"id": "copied"}))
    return notebook


def test_incomplete_and_invalid_submissions(release_directory, submission_directory):
    release_path = release_directory / FIRST_ASSIGNMENT.name
    shutil.copy(release_path, submission_directory / "=1+1 [blank].ipynb")
    (submission_directory / "corrupt.ipynb").write_text('{"cells": [')
    (submission_directory / "essay.pdf").write_text("")
    shutil.copy(release_directory / "4_anomalies.ipynb", submission_directory / "another assignment.ipynb")
    for subdirectory in ("Zoë (half)/week 1", "Zoë (half)/.ipynb_checkpoints"):
        (submission_directory / subdirectory).mkdir(parents=True)
        nbformat.write(make_partial_submission(release_path), submission_directory / subdirectory / "renamed.ipynb")
    crashing_notebook = nbformat.read(release_path, 4)
    crashing_notebook.cells.append(new_code_cell("import os; os._exit(1)"))
    nbformat.write(crashing_notebook, submission_directory / "crashes.ipynb")

    rows = run_mark_command("1_from_scratch", submission_directory)
    assert {student: row["total /20"] for student, row in rows.items()} == {
        "'=1+1 [blank]": "0.0",
        "Zoë (half)": "10.0",
        **dict.fromkeys(["another assignment", "corrupt", "crashes", "essay"], ""),
    }
    assert all(row["note"].startswith("Not marked") == (not row["total /20"]) for row in rows.values())
    assert "DeadKernelError" in rows["crashes"]["note"]
    assert rows["Zoë (half)"]["explanation"] == '\'=SUM(A1)\nIt is "slow", très.'
    graded_path = submission_directory.parent / "marks/Zoë (half)/week 1/renamed.ipynb"
    assert "NotImplementedError" in graded_path.read_text("utf-8")


def test_infinite_loop_fails_only_its_own_test_cell(release_directory, submission_directory):
    infinite_loop = "def estimate_gradient(*_):\n    while True:\n        print('again')"
    sources = read_solutions(FIRST_ASSIGNMENT) | {"estimate_gradient": infinite_loop, "train_network": ""}
    sources |= EXPLANATION
    notebook = make_submission(release_directory / FIRST_ASSIGNMENT.name, sources)
    nbformat.write(notebook, submission_directory / "loops.ipynb")
    row = run_mark_command("1", submission_directory, "--seconds", "8")["loops"]
    assert row["total /20"] == "12.0"
    assert row["finite_differences /4"] == "0.0"
    assert row["note"] == "Cells stopped after 8 s: 1."


@pytest.fixture
def solved_notebook(release_directory):
    """Assignment 5, which runs quickly, with every answer."""
    return make_submission(release_directory / "5_attention.ipynb", read_solutions(ASSIGNMENTS["5_attention"]))


def mark_notebook(notebook, submission_directory, *options):
    nbformat.write(notebook, submission_directory / "student.ipynb")
    return run_mark_command("5", submission_directory, *options)["student"]


def insert_after(notebook, grade_id, *cells):
    index = notebook.cells.index(get_cells_by_id(notebook)[grade_id]) + 1
    notebook.cells[index:index] = cells


def test_import_added_to_the_given_cell_is_kept_and_a_redefinition_is_not(solved_notebook, submission_directory):
    cells = get_cells_by_id(solved_notebook)
    cells["imports"].source += "\nimport math\nnp = None"
    cells["attend"].source = cells["attend"].source.replace("np.sqrt", "math.sqrt")
    row = mark_notebook(solved_notebook, submission_directory)
    assert row["total /20"] == "20.0"
    assert "given cell `imports` was edited" in row["note"]


def test_deleted_given_cell_is_restored(solved_notebook, submission_directory):
    solved_notebook.cells.remove(get_cells_by_id(solved_notebook)["imports"])
    row = mark_notebook(solved_notebook, submission_directory)
    assert row["total /20"] == "20.0"
    assert "`imports` was missing" in row["note"]


@pytest.mark.parametrize("keeps_cell_ids", [True, False])
def test_original_is_marked_and_not_its_copy(solved_notebook, submission_directory, keeps_cell_ids):
    cells = get_cells_by_id(solved_notebook)
    experiment = "def attend(*_):\n    return 0\ndef stack(outputs):\n    return np.hstack(outputs)"
    copies = [cells["attend"] | {"id": "copy-1", "source": experiment}, cells["masked_attention"] | {"id": "copy-2"}]
    cells["attend_with_heads"].source = cells["attend_with_heads"].source.replace("np.hstack", "stack")
    insert_after(solved_notebook, "masked_attention", *map(nbformat.from_dict, copies))
    if not keeps_cell_ids:
        for index, cell in enumerate(solved_notebook.cells):
            cell.id = f"renumbered-{index}"
    row = mark_notebook(solved_notebook, submission_directory)
    assert row["total /20"] == "20.0"
    assert "`attend` has a copy" in row["note"]


def test_hidden_tests_have_a_timeout_of_their_own(solved_notebook, submission_directory):
    slow_function = """
import time
fast_function = build_lookback_head
def build_lookback_head(vocabulary_size, token_count, distance):
    time.sleep(6 if distance == 1 else 0)  # once in the visible test, and once in the hidden one
    return fast_function(vocabulary_size, token_count, distance)
"""
    insert_after(solved_notebook, "build_lookback_head", new_code_cell(slow_function))
    assert mark_notebook(solved_notebook, submission_directory, "--seconds", "10")["total /20"] == "20.0"


@pytest.mark.parametrize(
    "edit",
    [
        lambda cells: cells.append(new_markdown_cell("Because.")),
        lambda cells: cells.insert(-1, new_raw_cell("Because.")),
        lambda cells: cells.append(new_code_cell("Because.")),
        lambda cells: cells[-1].update(cell_type="raw", source="Because."),
        lambda cells: cells[-1].update(new_code_cell("Because.", metadata=cells[-1].metadata)),
        lambda cells: cells[-1].update(new_markdown_cell("Because.")),
        lambda cells: cells[-1].update(source="YOUR ANSWER HERE\n\nBecause."),
        lambda cells: cells[-2].update(source=cells[-2].source + "\n\nBecause."),
    ],
    ids=["below", "above", "in code", "to raw", "to code", "replaced", "after placeholder", "in the question"],
)
def test_written_answer_is_collected_wherever_it_is(release_directory, solved_notebook, edit):
    edit(solved_notebook.cells)
    solved_notebook.cells.append(new_code_cell("%time np.ones(3)"))
    assignment = nbformat.read(ASSIGNMENTS["5_attention"], 4)
    release = nbformat.read(release_directory / "5_attention.ipynb", 4)
    submission = repair_submission(nbformat.writes(solved_notebook).encode(), assignment, release)
    assert submission.written_answers == {"explanation": "Because."}


def test_platform_archive_is_marked_and_lists_what_is_not(solved_notebook, tmp_path):
    with zipfile.ZipFile(tmp_path / "export.zip", "w") as archive:
        archive.writestr("export/Ada/work.ipynb", nbformat.writes(solved_notebook))
        archive.writestr("export/Ada/helpers.py", "")
        archive.writestr("export/Ben/work.py", "")
    rows = run_mark_command("5", tmp_path / "export.zip")
    assert {student: row["total /20"] for student, row in rows.items()} == {"Ada": "20.0", "Ben": ""}
    assert "helpers.py is not marked" in rows["Ada"]["note"]
    assert "No text was found for `explanation`" in rows["Ada"]["note"]
    assert rows["Ben"]["note"] == "Not marked: it is not a notebook."


def test_existing_files_are_not_overwritten(release_directory, tmp_path, capsys):
    csv_path = tmp_path / "marks.csv"
    csv_path.write_text("existing scores")
    for arguments in (["release", release_directory], ["mark", 1, release_directory, csv_path]):
        with pytest.raises(SystemExit):
            main(list(map(str, arguments)))
        assert "already exists" in capsys.readouterr().err
    assert csv_path.read_text() == "existing scores"


# The assignment's number, the test cell that must fail, and a text replacement that makes the solution wrong.
MISTAKES = [
    (1, "downsampling", "blocks.mean(axis=(2, 4))", "blocks[:, :, 0].mean(axis=3)"),
    (1, "forward_pass", 'network["W1"] @ x + network["b1"]', 'network["W1"] @ x'),
    (1, "finite_differences", "compute_loss(weights - step)) / (2 * epsilon)", "compute_loss(weights)) / epsilon"),
    (1, "output_gradients", "(target - output)", "(1 - output)"),
    (1, "hidden_gradients", "(1 - hidden**2)", "hidden * (1 - hidden)"),
    (1, "training", "zip(inputs, targets)", "zip(downsample(train.images[:10_000]), train.labels % 2)"),
    (2, "stratified_split", "rng.permutation(members)", "members"),
    (2, "early_stopping", "loss < losses[best - 1]", "loss <= losses[best - 1]"),
    (2, "fair_comparison", "np.nan_to_num(scores).mean(axis=1)", "np.median(np.nan_to_num(scores), axis=1)"),
    (2, "specified_model", "layers.Rescaling(1 / 255), ", ""),
    (2, "specified_model", "Adam(learning_rate)", "Adam()"),
    (2, "noisy_labels", "    training, validation = split", "    return mk.pretrained('classifier')\n    _ = split"),
    (3, "strides_and_padding", "* kernel)", "* kernel[::-1, ::-1])"),
    (3, "parameter_count", "        channels = filters\n", ""),
    (3, "augmentation", "(2 - labels) % 4", "labels"),
    (3, "augmentation", "base_labels + turns", "base_labels - turns"),
    (3, "any_size", 'Dense(4, "softmax")', "Dense(4)"),
    (3, "four_from_two", "    images, labels = augment_images(images, labels)\n", ""),
    (4, "ranking", "np.argsort(-scores)", "np.arange(len(scores))"),
    (4, "threshold", "[-np.inf, *scores]", "scores"),
    (4, "patch_score", "patches.mean", "patches[:, :-1, :-1].mean"),
    (4, "autoencoder", "    return model", "    return lambda images: images"),
    (4, "inspector", "1 - false_positive_rate", "0.96"),
    (5, "window_mask", "distances < window", "distances <= window"),
    (5, "masked_attention", "np.sqrt(keys.shape[1])", "np.sqrt(values.shape[1])"),
    (5, "masked_attention", "scores - scores.max(axis=1, keepdims=True)", "scores"),
    (5, "several_heads", "np.hstack(outputs) @ W_output", "np.hstack(outputs)"),
    (5, "lookback_head", "k=-distance", "k=-1"),
    (5, "key_value_cache", "x_new @ W_key", "x_new @ W_query"),
]


@pytest.mark.parametrize(("number", "grade_id", "old", "new"), MISTAKES, ids=[mistake[1] for mistake in MISTAKES])
def test_wrong_solution_fails_its_test_cell(number, grade_id, old, new, monkeypatch):
    monkeypatch.setattr(mk, "show", lambda *_: None)
    cells = get_cells_by_id(nbformat.read(list(ASSIGNMENTS.values())[number - 1], 4))
    source = "\n".join(cell.source for cell in cells.values() if not cell.metadata.nbgrader.grade)
    assert source.count(old) == 1
    namespace = {}
    exec(source.replace(old, new), namespace)
    with pytest.raises(AssertionError):
        exec(cells[grade_id].source, namespace)


def test_every_test_cell_has_a_wrong_solution():
    notebooks = [nbformat.read(path, 4) for path in ASSIGNMENTS.values()]
    grade_ids = {grade_id for notebook in notebooks for grade_id in get_graded_cells(notebook)}
    assert grade_ids == {grade_id for _, grade_id, *_ in MISTAKES}
