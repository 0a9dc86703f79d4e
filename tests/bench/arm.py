#!/usr/bin/env python3
"""Counts the instructions that a build for Arm takes over each step, with and without NEON kernels.

qemu-aarch64 logs each block of code that it translates, and each time that it runs one. A processor
without dot products gets the portable kernels. Counts are not times.
"""

import argparse
import subprocess
import sys
import tempfile
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np

from cpu import CORES, print_head, print_row

WIDTH, HEIGHT = 768, 256
WORK = [
    ("RGB8", "-r 25%"),
    ("RGB8", "-r 200% -i bicubic"),
    ("RGB8", "-g 2"),
    ("RGB8", "-k sharpen"),
    ("RGB8", "--median 3"),
    ("RGB8", "--dilate 15"),
    ("RGB8", "--rotate 7"),
    ("RGB8", "--rotate 90"),
    ("RGB8", "--levels 5%,90%"),
    ("RGB16", "-r 25%"),
    ("RGB16", "-g 2"),
    ("RGB16", "--rotate 7"),
]


def count(program: Path, processor: str, source: Path, step: str) -> tuple[int, bytes]:
    output = source.with_name(f"{processor} {step.replace('%', '')}.ppm")
    qemu = ["qemu-aarch64", "-cpu", processor, "-d", "in_asm,exec,nochain"]
    command = [*qemu, str(program), "-j1", *step.split(), str(source), str(output)]
    lengths: dict[int, int] = {}
    total = block = 0
    with subprocess.Popen(command, stderr=subprocess.PIPE) as child:
        for line in child.stderr or []:
            if line.startswith(b"Trace"):
                total += lengths[int(line.split(b"/", 2)[1], 16)]
            elif line.startswith(b"IN:"):
                block = 0
            elif line.startswith(b"0x"):
                address = int(line.partition(b":")[0], 16)
                block = block or address
                lengths[block] = (address - block) // 4 + 1
    if child.returncode:
        sys.exit(f"failed: {step}")
    return total, output.read_bytes()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path, help="as .ci/check-arm builds it")
    program = parser.parse_args().program.resolve()
    print("instructions for each input pixel, less those of a plain copy")
    print_head("input", "work", "portable", "NEON", "ratio")
    with tempfile.TemporaryDirectory() as folder, ThreadPoolExecutor(CORES) as pool:
        source = Path(folder) / "in.ppm"
        for layout, step in WORK:
            white = 255 if layout == "RGB8" else 65535
            pixels = np.random.default_rng(0).bytes(WIDTH * HEIGHT * (3 if white == 255 else 6))
            source.write_bytes(f"P6 {WIDTH} {HEIGHT} {white}\n".encode() + pixels)
            runs = [("cortex-a57", step), ("neoverse-n1", step), ("neoverse-n1", "")]
            jobs = [pool.submit(count, program, cpu, source, steps) for cpu, steps in runs]
            (portable, expected), (neon, made), (copy, _) = (job.result() for job in jobs)
            if made != expected:
                sys.exit(f"the two sets of kernels differ on {step}")
            each = [(total - copy) / (WIDTH * HEIGHT) for total in (portable, neon)]
            print_row(layout, f"`{step}`", *(f"{n:.1f}" for n in each), f"{each[0] / each[1]:.1f}x")


if __name__ == "__main__":
    main()
