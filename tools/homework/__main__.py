"""Generate the students' copies of the homework, or mark their submissions."""

import argparse
import os
import sysconfig
from pathlib import Path

from tools.homework.assignments import HOMEWORK, release_assignments, select_assignment
from tools.homework.marking import mark_submissions

DEFAULT_TIMEOUT_SECONDS = 120


def build_parser() -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(prog="python -m tools.homework", description=__doc__)
    commands = parser.add_subparsers(dest="command", required=True)
    release_parser = commands.add_parser("release", help="write the students' copies")
    release_parser.add_argument("output_directory", type=Path)
    release_parser.add_argument("--kit", default="", help="the URL of mnistkit's wheel, for students on Colab")
    mark_parser = commands.add_parser("mark", help="run the students' code, and write their scores")
    mark_parser.add_argument("assignment", help="its name or its number, such as 1")
    mark_parser.add_argument("submissions", type=Path, help="a directory or .zip file, with an entry for each student")
    mark_parser.add_argument("csv_path", type=Path, help="the .csv file to write")
    mark_parser.add_argument(
        "--seconds", type=int, default=DEFAULT_TIMEOUT_SECONDS, help="the timeout for each cell (default: %(default)s)"
    )
    for subparser in (release_parser, mark_parser):
        subparser.add_argument("--source", type=Path, default=HOMEWORK / "source", help="your copy of homework/source")
    return parser


def main(arguments: list[str] | None = None) -> None:
    parser = build_parser()
    options = parser.parse_args(arguments)
    # nbgrader looks up `alembic` on PATH, and this virtual environment may not be activated.
    os.environ["PATH"] = os.pathsep.join([sysconfig.get_path("scripts"), *os.get_exec_path()])
    try:
        if options.command == "release":
            print(*release_assignments(options.source, options.output_directory, options.kit), sep="\n")
        else:
            assignment_path = select_assignment(options.source, options.assignment)
            mark_submissions(assignment_path, options.submissions, options.csv_path, options.seconds)
            print(f"Wrote {options.csv_path}.")
    except (ValueError, OSError) as error:
        parser.error(str(error))


if __name__ == "__main__":
    main()
