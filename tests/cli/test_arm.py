"""A build for Arm writes this build's files. GPUFILTER_ARM names it, and qemu-aarch64 runs it."""

import os
import shutil
from pathlib import Path

import oracle
import pytest
from arrays import encode, noise
from outcomes import written
from program import Program

PROCESSORS = {"NEON": "neoverse-n1", "portable C": "cortex-a57"}
STEPS = [
    "-r 300x400,37% -F png,jpeg",
    "-r 25% --fast -F jpeg --progressive",
    "-r 224x91 --compat opencv --rotate 90 --flip h",
    "-g 2 -s 1 -b 70 --border mirror",
    "-k emboss -k sobel --channels gray -F png",
    "--linear -r 41% --depth 16 -F png",
    "--median 3 --median 9 --dilate disk:3",
    "--bilateral 1,30 --rotate 7",
    "--levels 5%,90%,1.3 --normalize --trim",
    "--colors 16 -F png",
]


@pytest.fixture(params=PROCESSORS)
def arm(request, tmp_path):
    if not os.environ.get("GPUFILTER_ARM"):
        pytest.skip("GPUFILTER_ARM is not set")
    qemu = Program(tmp_path, "cpu", shutil.which("qemu-aarch64"))
    start = ["-cpu", PROCESSORS[request.param], Path(os.environ["GPUFILTER_ARM"]).resolve()]

    def run(*arguments):
        assert request.param in qemu(*start, "-v", *arguments).stderr

    return run


@pytest.mark.parametrize("steps", STEPS)
def test_the_same_bytes_as_on_this_processor(arm, gpufilter, tmp_path, steps):
    files = {
        "baseline.jpg": oracle.saved(noise(203, 151), "JPEG"),
        "progressive.jpg": oracle.saved(noise(99, 80), "JPEG", progressive=True),
        "grey.png": oracle.saved(noise(130, 70, 1), "PNG"),
        "alpha.png": oracle.saved(noise(77, 90, 4), "PNG"),
        "deep.ppm": encode(noise(61, 50, 3, "uint16")),
    }
    inputs = written(tmp_path, files)
    arm(*steps.split(), "-o", "arm/{stem}-{w}.{ext}", *inputs)
    gpufilter(*steps.split(), "-o", "own/{stem}-{w}.{ext}", *inputs)
    made = {path.name: path.read_bytes() for path in tmp_path.glob("arm/*")}
    assert len(made) >= len(files)
    assert made == {path.name: path.read_bytes() for path in tmp_path.glob("own/*")}
