"""Finding each student's files in directories and archives."""

import io
import zipfile

import pytest

from tools.homework import submissions
from tools.homework.submissions import find_submissions


def encode_archive(files):
    buffer = io.BytesIO()
    with zipfile.ZipFile(buffer, "w", zipfile.ZIP_DEFLATED) as archive:
        for name, content in files.items():
            archive.writestr(name, content)
    return buffer.getvalue()


def write_files(directory, files):
    for name, content in files.items():
        path = directory / name
        path.parent.mkdir(parents=True, exist_ok=True)
        if name.endswith("/"):
            path.mkdir()
        else:
            path.write_bytes(content)


def summarize_submissions(source):
    return {name: [file.error or file.content for file in files] for name, files in find_submissions(source).items()}


CLASS_FILES = {
    "Ada.ipynb": b"ada",
    "Ben B./week 1/work.IPYNB": b"ben",
    "Ben B./.ipynb_checkpoints/work.ipynb": b"old",
    "Cy/upload.zip": encode_archive({"work/1.ipynb": b"cy", "__MACOSX/work/._1.ipynb": b""}),
    "Di.zip": encode_archive({"work\\1.ipynb": b"di"}),
    "Ed.py": b"",
    "Flo/": b"",
    "Gus.zip": encode_archive({}),
}
EXPECTED = {
    "Ada": [b"ada"],
    "Ben B.": [b"ben"],
    "Cy": [b"cy"],
    "Di": [b"di"],
    "Ed": ["it is not a notebook"],
    "Flo": ["the directory is empty"],
    "Gus": ["the archive is empty"],
}
WRAPPED_FILES = {f"export/week 1/{name}": content for name, content in CLASS_FILES.items()}
LAYOUTS = {
    "plain": CLASS_FILES,
    "wrapper directories": WRAPPED_FILES,
    "platform archive": {"export.zip": encode_archive(CLASS_FILES)},
    "platform archive with wrappers": {"export.zip": encode_archive(WRAPPED_FILES)},
}


@pytest.mark.parametrize("layout", LAYOUTS)
def test_every_student_is_listed(tmp_path, layout):
    write_files(tmp_path, LAYOUTS[layout])
    assert summarize_submissions(tmp_path) == EXPECTED


def test_file_beside_the_wrapper_is_listed(tmp_path):
    write_files(tmp_path, WRAPPED_FILES | {"index.html": b""})
    assert summarize_submissions(tmp_path) == EXPECTED | {"index": ["it is not a notebook"]}


def test_only_student_keeps_their_name(tmp_path):
    write_files(tmp_path, {"Ada/week 1/work.ipynb": b"ada"})
    assert summarize_submissions(tmp_path) == {"Ada": [b"ada"]}


def test_corrupt_archive_is_listed(tmp_path):
    write_files(tmp_path, {"Ada.zip": encode_archive({"work.ipynb": b"ada"})[:-30]})
    ((error,),) = summarize_submissions(tmp_path).values()
    assert error.startswith("the archive cannot be read")


def test_size_and_depth_are_limited(tmp_path, monkeypatch):
    monkeypatch.setattr(submissions, "MAX_NOTEBOOK_BYTES", 5_000_000)
    monkeypatch.setattr(submissions, "MAX_EXPANDED_BYTES", 6_000_000)
    nested = encode_archive({"work.ipynb": b""})
    for _ in range(3):
        nested = encode_archive({"inner.zip": nested})
    sizes = {"a": 5_000_001, "b": 4_000_000, "c": 4_000_000}
    write_files(tmp_path, {f"{name}.zip": encode_archive({"1.ipynb": bytes(size)}) for name, size in sizes.items()})
    write_files(tmp_path, {"d.zip": nested})
    assert {name: files[0].error for name, files in find_submissions(tmp_path).items()} == {
        "a": "it is over the limit of 5 MB",
        "b": "",
        "c": "the submissions expand to over 6 MB in all",
        "d": "archives are nested more than 3 deep",
    }


@pytest.mark.parametrize("name", ["../../work.ipynb", "/work.ipynb", "..\\work.ipynb"])
def test_member_path_stays_inside_its_archive(tmp_path, name):
    write_files(tmp_path, {"Ada.zip": encode_archive({name: b"ada"})})
    assert [str(file.path) for file in find_submissions(tmp_path)["Ada"]] == ["Ada.zip/work.ipynb"]
