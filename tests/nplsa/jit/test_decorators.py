"""The kernel cache: reuse, invalidation, read-only installations and bounds checks."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

import pytest

import nplsa

KERNEL_MODULE = """
from nplsa.jit.decorators import kernel
from nplsa.helpers.offset import add_offset

@kernel
def get_item(array, index):
    return add_offset(array[index])
"""
HELPER_MODULE = """
from nplsa.jit.decorators import jitable

@jitable
def add_offset(value):
    return value + {offset}
"""
SCRIPT = """
import numba, numpy as np
settings = dict(vars(numba.config))
from nplsa.example import get_item
try:
    result = get_item(np.arange(4)[:2], 2)
except IndexError:
    result = "IndexError"
assert dict(vars(numba.config)) == settings
print(result, "cached" if get_item.stats.cache_hits else "compiled")
"""


@pytest.fixture
def package(tmp_path):
    """A package with the real decorators, one kernel, and its helper in a subpackage."""
    root = tmp_path / "nplsa"
    source = Path(nplsa.__file__).parent / "jit"
    shutil.copytree(source, root / "jit", ignore=shutil.ignore_patterns("__pycache__"))
    (root / "helpers").mkdir()
    (root / "__init__.py").touch()
    (root / "example.py").write_text(KERNEL_MODULE)
    write_helper(root, offset=0)
    return root


def write_helper(package, offset):
    (package / "helpers" / "offset.py").write_text(HELPER_MODULE.format(offset=offset))


def run_kernel(package, **variables):
    environment = {name: value for name, value in os.environ.items() if "NUMBA" not in name}
    command = [sys.executable, "-B", "-c", SCRIPT]
    output = subprocess.check_output(
        command, cwd=package.parent, text=True, env=environment | variables
    )
    return output.strip()


def test_cache_is_replaced_after_an_edit_in_a_subpackage(package):
    assert run_kernel(package) == "2 compiled"
    assert run_kernel(package) == "2 cached"
    stale_files = set(package.rglob("*.nb?"))

    write_helper(package, offset=5)

    assert run_kernel(package) == "7 compiled"
    current_files = set(package.rglob("*.nb?"))
    assert len(current_files) == len(stale_files) == 2
    assert current_files.isdisjoint(stale_files)


def test_bounds_checks_do_not_load_unchecked_kernels(package):
    assert run_kernel(package) == "2 compiled"
    assert run_kernel(package, NUMBA_BOUNDSCHECK="1") == "IndexError compiled"


def test_kernel_runs_without_a_writable_cache_directory(package):
    blocked = package / "__pycache__"
    blocked.touch()  # a regular file: not even root can create entries below it
    assert run_kernel(package, HOME=str(blocked), XDG_CACHE_HOME=str(blocked)) == "2 compiled"
