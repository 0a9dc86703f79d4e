"""Fixtures for the command tests. GPUFILTER names the program under test."""

import os
import signal
from pathlib import Path

import pytest

pytest.register_assert_rewrite("animations", "program", "verdicts")

from program import EMULATED, Program, gpu_count  # noqa: E402


def pytest_configure():
    """A shell's background job ignores SIGINT, and so would the programs that tests interrupt."""
    signal.signal(signal.SIGINT, signal.default_int_handler)


@pytest.hookimpl(tryfirst=True)
def pytest_collection_modifyitems(items):
    """Lets `-m gpu` and `-m "not gpu"` find the tests that ask for the `gpu` fixture."""
    for item in items:
        if "gpu" in item.fixturenames:
            item.add_marker(pytest.mark.gpu)


@pytest.fixture
def gpufilter(tmp_path):
    """The program on the CPU, run in the test's own folder."""
    return Program(tmp_path, "cpu")


@pytest.fixture
def gpu(tmp_path):
    """The program on the GPU."""
    if gpu_count() == 0:
        pytest.skip("no GPU")
    return Program(tmp_path, "gpu")


@pytest.fixture(
    params=["gpufilter", pytest.param("gpu", marks=pytest.mark.gpu)], ids=["cpu", "gpu"]
)
def each_device(request):
    """The program on the CPU, then on the GPU."""
    return request.getfixturevalue(request.param)


@pytest.fixture(params=[pytest.param("gpu", marks=pytest.mark.gpu), "emulated"])
def gpu_codecs(request, tmp_path):
    """The program on the GPU, then with the GPU's codecs emulated on the CPU."""
    if request.param == "gpu":
        return request.getfixturevalue("gpu")
    if not EMULATED.exists():
        pytest.skip("the emulator is not built")
    return Program(tmp_path, "gpu", EMULATED)


@pytest.fixture(scope="session")
def corpus():
    folder = os.environ.get("GPUFILTER_CORPUS")
    if not folder:
        pytest.skip("GPUFILTER_CORPUS is not set")
    return Path(folder).resolve()
