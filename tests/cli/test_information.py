"""--info, --list-devices, --self-test and --version."""

import re

import arrays
import numpy as np
import oracle
from program import ROOT

NO_GPU = {"CUDA_VISIBLE_DEVICES": ""}


def test_info_describes_each_file_and_goes_on_after_a_bad_one(gpufilter, tmp_path):
    files = {
        "turned.png": oracle.saved(arrays.noise(30, 20), "JPEG", exif=oracle.exif_orientation(6)),
        "bad": b"not an image",
        "alpha": oracle.saved(arrays.noise(5, 4, 2), "PNG"),
        "deep": oracle.saved(arrays.noise(3, 2, 1, np.uint16), "PNG"),
        "real": arrays.encode(arrays.noise(7, 1, 3, np.float32)),
    }
    for name, data in files.items():
        (tmp_path / name).write_bytes(data)
    done = gpufilter("--info", *files, status=1)
    assert done.stdout.decode().splitlines() == [
        "turned.png\tjpeg\t20x30\t3\t8\t6\t-",
        "alpha\tpng\t5x4\t2\t8\t1\t-",
        "deep\tpng\t3x2\t1\t16\t1\t-",
        "real\tpfm\t7x1\t3\tfloat\t1\t-",
    ]
    assert re.fullmatch("gpufilter: bad: .+\n", done.stderr)


def test_info_reads_standard_input(gpufilter):
    done = gpufilter("--info", stdin=oracle.saved(arrays.noise(5, 4), "PNG"))
    assert done.stdout == b"-\tpng\t5x4\t3\t8\t1\t-\n"


def test_without_a_gpu_the_list_says_why(gpufilter):
    assert re.fullmatch(rb"0 GPUs: \w.+\n", gpufilter("--list-devices", env=NO_GPU).stdout)


def test_the_list_describes_each_gpu(gpu):
    count, *lines = gpu("--list-devices").stdout.decode().splitlines()
    assert len(lines) == int(count.split()[0])
    for index, line in enumerate(lines):
        facts = r"compute capability \d+\.\d, \d+ MiB, \d+ multiprocessors, .*JPEG engine"
        assert re.match(rf"gpu:{index}  .+, {facts}", line)


def test_self_test_passes_on_the_cpu_where_there_is_no_gpu(gpufilter):
    done = gpufilter("--self-test", "-d", "auto", env=NO_GPU, timeout=900)
    lines = done.stdout.decode().splitlines()
    assert lines[0].startswith("no GPU: ")
    assert lines[1].startswith("device: cpu")
    assert lines[3:-1]
    assert all(re.search(r" \d+\.\dx  ok$", line) for line in lines[3:-1])
    assert lines[-1] == "PASS"


def test_self_test_passes_on_the_gpu(gpu):
    lines = gpu("--self-test", "-d", "auto", timeout=900).stdout.decode().splitlines()
    assert lines[0].startswith("device: gpu:")
    assert lines[-2].count("GB/s") == 3
    assert lines[-1] == "PASS"


def test_self_test_never_falls_back_from_the_gpu_that_was_asked_for(gpufilter):
    assert gpufilter("--self-test", "-d", "gpu", env=NO_GPU, status=3).stdout == b""


def test_version_is_the_projects_and_lists_the_codecs(gpufilter):
    version = re.search(r"\bversion: '(.+?)'", (ROOT / "meson.build").read_text())[1]
    text = gpufilter("--version").stdout.decode()
    assert text.startswith(f"gpufilter {version}\n")
    assert "libpng" in text
    assert "libjpeg-turbo" in text
    assert text.endswith("\n")
