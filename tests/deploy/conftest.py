import json
import shutil
import subprocess

import pytest

from tests.support.servers import skip_or_fail


@pytest.fixture(scope="session")
def project_root(pytestconfig):
    return pytestconfig.rootpath


@pytest.fixture(scope="session")
def find_program():
    def find(name):
        return shutil.which(name) or skip_or_fail(f"{name} is not installed")

    return find


@pytest.fixture(scope="session")
def run_program(find_program):
    """Run a program, assert that it succeeds, and return its standard output."""

    def run_program(name, *arguments, **options):
        process = subprocess.run(
            [find_program(name), *arguments], capture_output=True, text=True, timeout=120, **options
        )
        assert process.returncode == 0, process.stdout + process.stderr
        return process.stdout

    return run_program


@pytest.fixture(scope="session")
def dashboard(project_root):
    return json.loads((project_root / "deploy/grafana/dashboards/nplsa.json").read_text())


@pytest.fixture(scope="session")
def panels(dashboard):
    return {panel["title"]: panel for panel in dashboard["panels"] if panel["type"] != "row"}
