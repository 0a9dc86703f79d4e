"""Runs the examples of --help, the manual and the README in a shell, as they are typed."""

import os
import re
import shlex
import shutil
import subprocess

import arrays
import numpy as np
import oracle
import pytest
from program import PATH, ROOT, built_with

LIBRARIES = {"webp": "libwebp", "tif": "libtiff", "avif": "libavif", "--tar": "libarchive"}
FOLDERS = ["shop", "train/cats", "photos"]
IMAGE_NAME = r"(?<!\S)\w[\w/*-]*\.(?:png|jpe?g|webp|tiff?|p[gp]m)(?!\S)"
PICTURE = arrays.noise(320, 240)


def help_examples():
    text = subprocess.run([PATH, "--help"], capture_output=True, text=True, check=True).stdout
    return re.findall(r"^  (gpufilter .*)", text, re.MULTILINE)


def manual_examples():
    section = (ROOT / "man/gpufilter.1").read_text().partition(".Sh EXAMPLES")[2]
    return re.findall(r"^\.Bd .*?\n(.*?)\n\.Ed", section, re.M | re.S)


def readme_examples():
    text = "".join(path.read_text() for path in ROOT.glob("README*"))
    cells = [
        code.replace("\\|", "|")
        for row in re.findall(r"^\|.*", text, re.MULTILINE)
        for code in re.findall(r"`([^`]+)`", row)
    ]
    fenced = "".join(re.findall(r"^```.*?\n(.*?)^```", text, re.M | re.S)).splitlines()
    indented = re.findall(r"^ {4}(.*)", text, re.MULTILINE)
    return [line for line in fenced + indented + cells if line.startswith("gpufilter ")]


def cases():
    lines = dict.fromkeys(help_examples() + manual_examples() + readme_examples())
    return [pytest.param(line, marks=[pytest.mark.gpu] * ("-d gpu" in line)) for line in lines]


def make_inputs(folder, line):
    """Every image that the line names, and enough in the usual folders to reach shard 0 of 4."""
    names = [name.replace("*", "a") for name in re.findall(IMAGE_NAME, line)]
    names += ["a.png", "a.jpg"]
    names += [f"{inner}/{number}.jpg" for inner in FOLDERS for number in range(12)]
    for name in names:
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        wide = np.tile(PICTURE, (1, 7, 1)) if "--in-place" in line and "*" in line else PICTURE
        oracle.to_pillow(wide).save(folder / name)
    (folder / "kernel.csv").write_text("-1,0\n0,1\n")


def files_under(folder):
    return {path: path.read_bytes() for path in folder.rglob("*") if path.is_file()}


@pytest.mark.parametrize("examples", [help_examples, manual_examples, readme_examples])
def test_every_document_has_examples(examples):
    assert examples()


@pytest.mark.parametrize("line", cases())
def test_example(line, gpufilter, tmp_path, request):
    if "-d gpu" in line:
        request.getfixturevalue("gpu")
    for word, library in LIBRARIES.items():
        if word in line and not built_with(library):
            pytest.skip(f"built without {library}")
    folder = tmp_path / "work"
    make_inputs(folder, line)
    if "ffmpeg" in line:
        if not shutil.which("ffmpeg"):
            pytest.skip("no ffmpeg")
        video = "ffmpeg -v error -f lavfi -i testsrc=size=64x48:duration=0.2:rate=30 v.mp4"
        subprocess.run(shlex.split(video), cwd=folder, stdin=subprocess.DEVNULL, check=True)

    before = files_under(tmp_path)
    done = subprocess.run(
        ["bash", "-o", "pipefail", "-c", line],
        cwd=folder,
        env={**gpufilter.environment, "PATH": f"{PATH.parent}:{os.environ['PATH']}"},
        input=b"" if "ffmpeg" in line else arrays.encode(PICTURE),
        capture_output=True,
        timeout=900,
        check=False,
    )
    assert done.returncode == 0, done.stderr
    written = [
        path
        for path, data in files_under(tmp_path).items()
        if data != before.get(path) and path.suffix != ".jsonl"
    ]
    assert written or done.stdout
    assert all(path.stat().st_size > 0 for path in written)
    if "o.mp4" in line:
        probe = "ffprobe -v error -show_entries stream=pix_fmt,r_frame_rate -of csv=p=0 o.mp4"
        assert subprocess.check_output(probe.split(), cwd=folder).strip() == b"yuv420p,30/1"
