"""A mock of GitHub, and one run of the workflow's own commands against it."""

import os
import subprocess
import sys
import threading
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from types import SimpleNamespace

import pytest

from tools.cells import ROOT


def run_git(directory, *arguments):
    identity = ["-c", "user.name=test", "-c", "user.email=test@example.invalid", "-c", "commit.gpgsign=false"]
    return subprocess.run(["git", *identity, *arguments], cwd=directory, check=True, capture_output=True).stdout


@pytest.fixture(scope="session")
def host(tmp_path_factory):
    """Serves a bare repository's files at /OWNER/NAME/raw/BRANCH/PATH, as GitHub does."""
    for module in ("myst_nb", "furo", "sphinx_revealjs"):
        pytest.importorskip(module, reason="the teach extra is not installed")
    import yaml

    directory = tmp_path_factory.mktemp("host")
    origin = directory / "origin.git"
    run_git(directory, "init", "--bare", "-b", "main", origin)
    run_git(directory, "clone", origin, "first")
    (directory / "first" / "solutions.txt").write_text("only on main")
    for command in (["add", "."], ["commit", "-m", "Start"], ["push", "origin", "HEAD:main"]):
        run_git(directory / "first", *command)

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            branch, _, path = self.path.removeprefix("/OWNER/NAME/raw/").partition("/")
            content = run_git(origin, "show", f"{branch}:{path}")
            self.send_response(200)
            self.send_header("Content-Length", str(len(content)))
            self.end_headers()
            self.wfile.write(content)

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        environment = os.environ | {
            "GITHUB_SERVER_URL": f"http://127.0.0.1:{server.server_port}",
            "GITHUB_REPOSITORY": "OWNER/NAME",
            "GITHUB_SHA": "0" * 40,
            "RUNNER_TEMP": str(directory),
            "PATH": f"{Path(sys.executable).parent}{os.pathsep}{os.environ['PATH']}",
            "PIP_NO_BUILD_ISOLATION": "0",  # to pip, 0 means "no isolation": use the hatchling that is here
            "PIP_NO_INDEX": "1",
        }
        jobs = yaml.safe_load((ROOT / ".github/workflows/publish.yml").read_text())["jobs"]
        steps = {step.get("name"): step.get("run") for job in jobs.values() for step in job["steps"]}

        def run_step(name, cwd):
            result = subprocess.run(
                ["bash", "-ec", steps[name]], cwd=cwd, env=environment, capture_output=True, text=True
            )
            assert result.returncode == 0, result.stdout + result.stderr

        def push():
            checkout = tmp_path_factory.mktemp("checkout")
            run_git(checkout, "clone", "--depth=1", origin.as_uri(), ".")
            run_step("Push", checkout)

        try:
            run_step("Build", ROOT)
            push()
            yield SimpleNamespace(published=directory / "published", origin=origin, push=push)
        finally:
            server.shutdown()


@pytest.fixture(scope="session")
def site(host):
    return host.published / "site"
