"""List each student's files, in a directory or a ZIP archive that may contain further archives."""

import io
import os
import zipfile
import zlib
from collections import defaultdict
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path, PurePosixPath

MAX_EXPANDED_BYTES = 1_000_000_000  # for all the notebooks and nested archives together
MAX_NOTEBOOK_BYTES = 100_000_000
MAX_ARCHIVE_DEPTH = 3
HIDDEN_PREFIXES = (".", "__MACOSX", "__pycache__")
ARCHIVE_ERRORS = (zipfile.BadZipFile, zlib.error, OSError, EOFError, RuntimeError, ValueError)


@dataclass
class SubmittedFile:
    """A notebook's `content`, or else the `error` that explains why the file is not marked."""

    path: PurePosixPath
    content: bytes = b""
    error: str = ""


def is_hidden(path: PurePosixPath) -> bool:
    return any(part.startswith(HIDDEN_PREFIXES) for part in path.parts)


class SubmissionReader:
    """Reads notebooks into memory. Nothing is extracted to disk."""

    def __init__(self) -> None:
        self.remaining_bytes = MAX_EXPANDED_BYTES

    def read_directory(self, directory: Path) -> Iterator[SubmittedFile]:
        for file in sorted(directory.rglob("*")):
            path = PurePosixPath(*file.relative_to(directory).parts)
            if is_hidden(path):
                continue
            if not file.is_file():
                yield SubmittedFile(path, error="the directory is empty")
            elif path.suffix.lower() == ".zip":
                yield from self.read_archive(file, path)
            elif error := self._reserve_bytes(path, file.stat().st_size):
                yield SubmittedFile(path, error=error)
            else:
                yield SubmittedFile(path, file.read_bytes())

    def read_archive(self, file: Path | io.BytesIO, path: PurePosixPath, depth: int = 1) -> Iterator[SubmittedFile]:
        yield SubmittedFile(path, error="the archive is empty")
        try:
            with zipfile.ZipFile(file) as archive:
                for member in sorted(archive.infolist(), key=lambda member: member.filename):
                    yield from self._read_member(archive, member, path, depth)
        except ARCHIVE_ERRORS as error:
            yield SubmittedFile(path, error=f"the archive cannot be read ({error})")

    def _read_member(
        self, archive: zipfile.ZipFile, member: zipfile.ZipInfo, archive_path: PurePosixPath, depth: int
    ) -> Iterator[SubmittedFile]:
        # The path also names an output file, so it must stay relative.
        parts = member.filename.replace("\\", "/").replace(":", "_").split("/")
        path = archive_path.joinpath(*(part for part in parts if part != ".."))
        is_archive = path.suffix.lower() == ".zip"
        if is_hidden(path):
            return
        if member.is_dir():
            yield SubmittedFile(path, error="the directory is empty")
        elif is_archive and depth == MAX_ARCHIVE_DEPTH:
            yield SubmittedFile(path, error=f"archives are nested more than {MAX_ARCHIVE_DEPTH} deep")
        elif error := self._reserve_bytes(path, member.file_size):
            yield SubmittedFile(path, error=error)
        else:
            try:
                content = archive.read(member)
            except ARCHIVE_ERRORS as read_error:
                yield SubmittedFile(path, error=f"it cannot be extracted ({read_error})")
                return
            if is_archive:
                yield from self.read_archive(io.BytesIO(content), path, depth + 1)
            else:
                yield SubmittedFile(path, content)

    def _reserve_bytes(self, path: PurePosixPath, size: int) -> str:
        """Count `size` against the limit and return "", or return why the file must not be read."""
        suffix = path.suffix.lower()
        if suffix not in (".ipynb", ".zip"):
            return "it is not a notebook"
        if suffix == ".ipynb" and size > MAX_NOTEBOOK_BYTES:
            return f"it is over the limit of {MAX_NOTEBOOK_BYTES // 10**6:,} MB"
        if size > self.remaining_bytes:
            return f"the submissions expand to over {MAX_EXPANDED_BYTES // 10**6:,} MB in all"
        self.remaining_bytes -= size
        return ""


def count_wrapper_levels(files: list[SubmittedFile]) -> int:
    """Return the number of leading directories and archives that enclose the whole class."""
    notebook_paths = [file.path for file in files if not file.error]
    paths = notebook_paths if len(notebook_paths) > 1 else [file.path for file in files]
    wrapper = tuple(os.path.commonprefix([path.parent.parts for path in paths]))
    if len(notebook_paths) == 1 and notebook_paths[0].parent.parts == wrapper:
        return 0  # This is one student's directory.
    # A directory beside the wrapper is another student's, so the wrapper is one too. A loose file does not count.
    while any(is_beside_wrapper(file, wrapper) for file in files):
        wrapper = wrapper[:-1]
    return len(wrapper)


def is_beside_wrapper(file: SubmittedFile, wrapper: tuple[str, ...]) -> bool:
    return file.path.parts[: len(wrapper)] != wrapper and len(file.path.parts) > len(wrapper)


def find_submissions(source: Path) -> dict[str, list[SubmittedFile]]:
    """Return the files in `source` by student. A student's name is that of their file, directory or archive."""
    reader = SubmissionReader()
    entries = list(reader.read_directory(source) if source.is_dir() else reader.read_archive(source, PurePosixPath()))
    parents = {parent for entry in entries for parent in entry.path.parents}
    files = [entry for entry in entries if not (entry.path in parents and entry.error.endswith("is empty"))]
    files = list({(file.path, file.content): file for file in files}.values())  # An archive's error replaces "empty".
    level = count_wrapper_levels(files)
    submissions = defaultdict(list)
    for file in files:
        parts = file.path.parts or (source.name,)
        name = parts[min(level, len(parts) - 1)]
        is_file_name = name.lower().endswith(".zip") or (name == parts[-1] and "directory" not in file.error)
        submissions[PurePosixPath(name).stem if is_file_name else name].append(file)
    return submissions
