"""Pack what a learner needs to run the course into one ZIP file."""

import zipfile
from pathlib import Path

import mnistkit as mk

COURSE_NAME = f"mnistkit-{mk.__version__}"
# An allowlist, which leaves out the homework and its solutions.
COURSE_PATTERNS = [
    "start.py",
    "pyproject.toml",
    "pins.txt",
    "environment.yml",
    "README.md",
    "CHANGELOG.md",
    "LICENSE",
    "docs/**/*.*",
    "mnistkit/**/*.*",
    "notebooks/*.ipynb",
]


def write_course_archive(root: Path, output_directory: Path) -> None:
    with zipfile.ZipFile(output_directory / f"{COURSE_NAME}.zip", "w", zipfile.ZIP_DEFLATED) as archive:
        for pattern in COURSE_PATTERNS:
            for path in sorted(root.glob(pattern)):
                if path.suffix != ".pyc":
                    archive.write(path, COURSE_NAME / path.relative_to(root))
