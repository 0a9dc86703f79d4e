#!/usr/bin/env python3
"""How time and memory grow with the number of small files in one batch.

The inputs are hard links to generated JPEGs of mixed sizes; all outputs go to one folder.
"""

import argparse
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from pathlib import Path
from typing import NamedTuple

STEPS = ["-r", "32x32", "-i", "bilinear"]
SHAPES = 500
MOST_BYTES_PER_FILE = 300
MOST_SLOWDOWN = 1.3


class Figures(NamedTuple):
    wall: float
    user: float
    system: float
    peak_bytes: float


def make_originals(program: Path, folder: Path) -> list[Path]:
    """Each with its expected output beside it, from a run of its own."""
    noise = b"P6 24 24 255\n" + random.Random(0).randbytes(24 * 24 * 3)
    sizes = ",".join(f"{48 + n % 25}x{48 + n // 25}" for n in range(SHAPES))
    command: list[str | Path] = [program, "-d", "cpu"]
    subprocess.run(
        [*command, "-r", sizes, "-o", folder / "{size}.jpg", "-"], input=noise, check=True
    )
    originals = sorted(folder.iterdir())
    for path in originals:
        subprocess.run([*command, *STEPS, "-F", "jpeg", path, path.with_suffix(".out")], check=True)
    return originals


def peak_bytes(pid: int) -> int:
    """From /proc, as getrusage() would count this script's own memory from before the exec."""
    for line in Path(f"/proc/{pid}/status").read_text().splitlines():
        if line.startswith("VmHWM:"):
            return int(line.split()[1]) * 1024
    return 0


def measure(command: list[str]) -> Figures:
    start = time.perf_counter()
    pid = os.posix_spawn(command[0], command, os.environ)
    peak = 0
    while not (ended := os.wait4(pid, os.WNOHANG))[0]:
        peak = max(peak, peak_bytes(pid))
        time.sleep(0.002)
    _, status, usage = ended
    if status != 0:
        sys.exit("the batch failed")
    return Figures(time.perf_counter() - start, usage.ru_utime, usage.ru_stime, peak)


def check_outputs(folder: Path, originals: list[Path], count: int) -> None:
    expected = [path.with_suffix(".out").read_bytes() for path in originals]
    if len(os.listdir(folder)) != count or any(
        (folder / f"{n:07}.jpg").read_bytes() != expected[n % SHAPES] for n in range(count)
    ):
        sys.exit("the batch differs from single runs")


def run_count(options: argparse.Namespace, originals: list[Path], count: int) -> Figures:
    inputs, outputs = (originals[0].parents[1] / name for name in ("in", "out"))
    inputs.mkdir(exist_ok=True)
    for number in range(len(os.listdir(inputs)), count):
        os.link(originals[number % SHAPES], inputs / f"{number:07}.jpg")
    command = [options.program, "-d", options.device, *STEPS, "-R", "-t", outputs, inputs]
    if options.jobs:
        command += ["-j", options.jobs]
    runs = []
    for _ in range(options.runs):
        runs.append(measure([str(word) for word in command]))
        check_outputs(outputs, originals, count)
        shutil.rmtree(outputs)
    return Figures(*(statistics.median(column) for column in zip(*runs, strict=True)))


def parse_options() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=lambda name: Path(name).resolve())
    parser.add_argument("--counts", type=int, nargs="+", default=[10_000, 30_000, 100_000])
    parser.add_argument("--folder", default="/dev/shm", help="where the files go; best a tmpfs")
    parser.add_argument("--device", default="cpu")
    parser.add_argument("--jobs", type=int)
    parser.add_argument("--runs", type=int, default=3, help="each figure is their median")
    options = parser.parse_args()
    options.counts = sorted(set(options.counts))
    if len(options.counts) < 2:
        parser.error("--counts needs two numbers or more")
    return options


def main() -> int:
    options = parse_options()
    rows = []
    print("| files | seconds | files/s | user µs a file | system µs a file | peak MB |")
    print("| ---: | ---: | ---: | ---: | ---: | ---: |")
    with tempfile.TemporaryDirectory(dir=options.folder) as folder:
        originals = make_originals(options.program, Path(folder) / "originals")
        for count in options.counts:
            row = run_count(options, originals, count)
            rows.append(row)
            print(
                f"| {count:,} | {row.wall:.2f} | {count / row.wall:,.0f} "
                f"| {row.user / count * 1e6:.0f} | {row.system / count * 1e6:.0f} "
                f"| {row.peak_bytes / 1e6:.1f} |"
            )
    fewest, most = options.counts[0], options.counts[-1]
    growth = (rows[-1].peak_bytes - rows[0].peak_bytes) / (most - fewest)
    slowdown = ((rows[-1].user + rows[-1].system) / most) / (
        (rows[0].user + rows[0].system) / fewest
    )
    print(f"\nMemory grows by {growth:.0f} bytes a file (limit {MOST_BYTES_PER_FILE}).")
    print(f"Processor time for each file grows {slowdown:.2f} times (limit {MOST_SLOWDOWN}).")
    return 0 if growth < MOST_BYTES_PER_FILE and slowdown < MOST_SLOWDOWN else 1


if __name__ == "__main__":
    sys.exit(main())
