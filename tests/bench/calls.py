#!/usr/bin/env python3
"""Times gpufilter as scripts use it: a call for each image, and frames through a pipe.

Everything is whole processes, started by a shell. Each output must equal that of `-d cpu`.
"""

import argparse
import filecmp
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
CAMERAS = ("Canon", "Kodak", "Leica", "Ultra")
FIT = "-r 1024x1024 -m fit"
STREAM = "--stream -g 3 -r 50%"
RESIDENT = "export GPUFILTER_RESIDENT=30;"


class Shell:
    def __init__(self, program: Path, folder: Path) -> None:
        self.folder = folder
        self.environment = os.environ | {
            "PATH": f"{program.parent}:{os.environ['PATH']}",
            "XDG_RUNTIME_DIR": str(folder),
            "GPUFILTER_RESIDENT": "",
            "GPUFILTER_DEVICE": "",
        }

    def seconds(self, script: str) -> float:
        start = time.perf_counter()
        # Python's own timeout would poll for the end, and round the time up.
        command = ["timeout", "300", "bash", "-eo", "pipefail", "-c", script]
        subprocess.run(command, cwd=self.folder, env=self.environment, check=True)
        return time.perf_counter() - start

    def start_resident(self) -> None:
        self.seconds(f"{RESIDENT} gpufilter -d gpu {FIT} in/0.jpg first.jpg")

    def stop_resident(self) -> None:
        self.seconds("gpufilter --resident-stop")

    def check(self, made: str, expected: str) -> None:
        if not filecmp.cmp(self.folder / made, self.folder / expected, shallow=False):
            sys.exit(f"{made} differs from what -d cpu gives")


def print_table(head: list[str], rows: list[list[str]]) -> None:
    for row in (head, ["---"] * len(head), *rows):
        print("|", " | ".join(row), "|")
    print(flush=True)


def time_photos(shell: Shell, cameras: int, count: int) -> None:
    def ms_each(command: str, photos: int, parallel: bool, before: str = "") -> float:
        shutil.rmtree(shell.folder / "out", ignore_errors=True)
        (shell.folder / "out").mkdir()
        numbers = f"seq 0 {photos - 1}"
        script = f"for n in $({numbers}); do {command.replace('{}', '$n')}; done"
        if parallel:
            script = f"{numbers} | xargs -P16 -I{{}} {command}"
        seconds = shell.seconds(f"{before} {script}")
        for number in range(photos):
            if command.startswith("gpufilter"):
                shell.check(f"out/{number}.jpg", f"expected/{number % cameras}.jpg")
            elif max(Image.open(shell.folder / f"out/{number}.jpg").size) != 1024:
                sys.exit("the peer made the wrong picture")
        return seconds * 1e3 / photos

    ours = f"gpufilter {FIT} in/{{}}.jpg out/{{}}.jpg"
    peer = "vipsthumbnail -s 1024 -o $PWD/out/{}.jpg[Q=85] in/{}.jpg"
    rows = []
    for name, parallel in ("a shell loop", False), ("`xargs -P16`", True):
        few = cameras * (16 if parallel else 3)
        alone = ms_each(ours, few, parallel)
        vips = ms_each(peer, few, parallel) if shutil.which("vipsthumbnail") else float("nan")
        shell.stop_resident()
        cold = ms_each(ours, count, parallel, RESIDENT)
        shell.start_resident()
        warm = ms_each(ours, count, parallel, RESIDENT)
        rows.append(
            [name, *(f"{ms:.2f}" for ms in (alone, cold, warm, vips)), f"{vips / warm:.1f}x"]
        )
    head = ["ms a photo", "no resident", "resident, with its start", "resident", "vipsthumbnail"]
    print_table([*head, "ratio"], rows)


def time_small_image(shell: Shell) -> None:
    calls = 10
    shell.start_resident()
    times: dict[str, list[float]] = {"cpu": [], "gpu": [], "auto": []}
    for _ in range(25):
        for device, rounds in times.items():
            call = f"gpufilter -d {device} -r 300x400 kodim23.png {device}.jpg"
            rounds.append(shell.seconds(f"{RESIDENT} for n in $(seq {calls}); do {call}; done"))
            shell.check(f"{device}.jpg", "cpu.jpg")
    row = [f"{statistics.median(rounds) * 1e3 / calls:.2f}" for rounds in times.values()]
    print_table(["ms", *(f"`-d {device}`" for device in times)], [["kodim23.png", *row]])


def time_pipes(shell: Shell, frames: int) -> None:
    different = 8
    noise = np.random.default_rng(1).integers(0, 256, (different, 2160, 3840, 3), np.uint8)
    with (shell.folder / "frames").open("wb") as file:
        file.writelines(b"P6\n3840 2160\n255\n" + frame.tobytes() for frame in noise)
    shell.seconds(f"gpufilter -d cpu {STREAM} frames expected.ppm")
    source = "cat" + " frames" * (frames // different)
    expected = "cat" + " expected.ppm" * (frames // different)
    filters = {
        "`cat`": "cat",
        "`auto`": f"gpufilter {STREAM}",
        "`-d cpu`": f"gpufilter -d cpu {STREAM}",
        "`-d gpu`": f"gpufilter -d gpu {STREAM}",
        "`auto`, resident": f"gpufilter --resident 30 {STREAM}",
    }
    shell.start_resident()
    times: dict[str, list[float]] = {name: [] for name in filters}
    for _ in range(3):
        for name, command in filters.items():
            rest = "cat >/dev/null" if command == "cat" else f"{command} | cmp - <({expected})"
            times[name].append(shell.seconds(f"{source} | {rest}"))
    rates = {name: frames / statistics.median(rounds) for name, rounds in times.items()}
    rows = [[name, f"{rate:.0f}", f"{rate / rates['`cat`']:.2f}"] for name, rate in rates.items()]
    print_table(["through", "frames a second", "over `cat`"], rows)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("parts", nargs="*", default=["photos", "small", "pipes"])
    parser.add_argument("--photos", type=int, default=500)
    parser.add_argument("--frames", type=int, default=240)
    arguments = parser.parse_args()
    program = Path(os.environ.get("GPUFILTER", ROOT / "build/gpufilter")).resolve()
    photos = Path(os.environ["GPUFILTER_CORPUS"]) / "photos"
    cameras = [path for path in sorted(photos.iterdir()) if path.name.startswith(CAMERAS)]
    with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
        folder = Path(name)
        shell = Shell(program, folder)
        (folder / "in").mkdir()
        for number in range(max(arguments.photos, 16 * len(cameras))):
            shutil.copy(cameras[number % len(cameras)], folder / f"in/{number}.jpg")
        shutil.copy(photos / "kodim23.png", folder)
        shell.seconds(f"gpufilter -d cpu {FIT} -t expected in/[0-9].jpg")
        try:
            if "photos" in arguments.parts:
                time_photos(shell, len(cameras), arguments.photos)
            if "small" in arguments.parts:
                time_small_image(shell)
            if "pipes" in arguments.parts:
                time_pipes(shell, arguments.frames)
        finally:
            shell.stop_resident()


if __name__ == "__main__":
    main()
