#!/usr/bin/env python3
"""Times the nonlinear, rotation, tone and overlay steps on the CPU, and prints Markdown tables.

`filter` compares the filter's time in our report with one call of OpenCV into an array that exists.
`command` compares whole processes, JPEG to JPEG. `median` shows how that step grows with its side,
and `large` the same for boxes and kernels on 1 MP.
Contenders take turns, the median of the rounds counts, and every result is checked.
"""

import argparse
import json
import os
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import cv2
import numpy as np

from cpu import CORES, ROOT, Run, print_head, print_row, processes

Array = np.ndarray[Any, Any]
Filter = Callable[[Array, Array | None], Array]  # from an image, into an array if there is one
EDGE = cv2.BORDER_REPLICATE
LEAST_PSNR = 30.0


def median(side: int) -> Filter:
    return lambda image, out: cv2.medianBlur(image, side, out)


def dilate(element: Array) -> Filter:
    return lambda image, out: cv2.dilate(image, element.astype(np.uint8), out, borderType=EDGE)


def disk(radius: int) -> Array:
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return np.array(x * x + y * y <= radius * radius)


def bilateral(sigma: int) -> Filter:
    return lambda image, out: cv2.bilateralFilter(image, 4 * sigma + 1, 25, sigma, out, EDGE)


def rotate(interpolation: int) -> Filter:
    def run(image: Array, out: Array | None) -> Array:
        sides = np.array(image.shape[1::-1])
        matrix = cv2.getRotationMatrix2D(((sides - 1) / 2).tolist(), -7, 1)
        canvas = np.ceil(np.abs(matrix[:, :2]) @ sides).astype(int)
        matrix[:, 2] += (canvas - sides) / 2
        white = (1 if image.dtype == np.float32 else int(np.iinfo(image.dtype).max),) * 3
        size = canvas.tolist()
        return np.asarray(
            cv2.warpAffine(image, matrix, size, out, interpolation, borderValue=white)
        )

    return run


def threshold(image: Array, out: Array | None) -> Array:
    grey = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY, out)
    return np.asarray(cv2.threshold(grey, 128, 255, cv2.THRESH_BINARY, grey)[1])


LEVELS = np.rint(np.clip((np.arange(256) - 16) / 219, 0, 1) ** (1 / 1.2) * 255).astype(np.uint8)

# The options, OpenCV's equivalent, and the layouts for which it has one.
FILTERS: dict[str, tuple[Filter, str]] = {
    "--median 3": (median(3), "rgb8 grey8 rgb16 rgbf"),
    "--median 5": (median(5), "rgb8 grey8 rgb16 rgbf"),
    "--median 7": (median(7), "rgb8"),
    "--median 9": (median(9), "rgb8"),
    "--median 15": (median(15), "rgb8 grey8"),
    "--median 51": (median(51), "rgb8"),
    "--dilate 3": (dilate(np.ones((3, 3))), "rgb8 grey8 rgb16 rgbf"),
    "--dilate 15": (dilate(np.ones((15, 15))), "rgb8 rgbf"),
    "--dilate 101": (dilate(np.ones((101, 101))), "rgb8"),
    "--dilate disk:2": (dilate(disk(2)), "rgb8"),
    "--dilate disk:10": (dilate(disk(10)), "rgb8"),
    "--bilateral 1,25": (bilateral(1), "rgb8"),
    "--bilateral 2,25": (bilateral(2), "rgb8 grey8 rgbf"),
    "--rotate 7": (rotate(cv2.INTER_CUBIC), "rgb8 grey8 rgb16 rgbf"),
    "--rotate 7 -i bilinear": (rotate(cv2.INTER_LINEAR), "rgb8 grey8 rgb16 rgbf"),
    "--rotate 7 -i nearest": (rotate(cv2.INTER_NEAREST), "rgb8 grey8"),
    "--levels 16,235,1.2": (lambda image, out: cv2.LUT(image, LEVELS, out), "rgb8"),
    "--invert": (cv2.bitwise_not, "rgb8 rgb16"),
    "--threshold 128": (threshold, "rgb8"),
    "--normalize": (
        lambda image, out: cv2.normalize(
            image, out, 0, 1 if image.dtype == np.float32 else np.iinfo(image.dtype).max, 32
        ),
        "rgb8 rgb16 rgbf",
    ),
}

# The options, then libvips's operation and arguments, and ImageMagick's. "" if there is none.
COMMANDS = {
    "--median 3": ("rank 3 3 4", "-statistic median 3x3"),
    "--median 7": ("rank 7 7 24", ""),
    "--dilate 3": ("rank 3 3 8", "-morphology dilate square:1"),
    "--dilate 15": ("rank 15 15 224", "-morphology dilate square:7"),
    "--rotate 7": ("rotate 7 --interpolate bicubic --background 255", "-rotate 7"),
    "--levels 0,255,1.2": ("gamma --exponent 1.2", "-gamma 1.2"),
    "--invert": ("invert", "-negate"),
    "--threshold 128": ("", "-grayscale rec601luma -threshold 50.4%"),
    "--normalize": ("scale", "-auto-level"),
    "--trim": ("", "-fuzz 4% -trim"),
    "--margin 99": ("gravity centre 4470 3046 --extend white", "-bordercolor white -border 99"),
    "--overlay LOGO --overlay-at northwest": ("composite2 LOGO over", "LOGO -composite"),
}


def check(name: str, actual: Array, expected: Array) -> None:
    """Peers differ in their cubics, and by a pixel or two in the size of a rotated canvas."""
    if np.abs(np.subtract(actual.shape[:2], expected.shape[:2])).max() > 2:
        sys.exit(f"{name} made {actual.shape}, not {expected.shape}")
    white = 1 if actual.dtype == np.float32 else np.iinfo(actual.dtype).max
    if actual.shape[:2] != expected.shape[:2]:
        actual, expected = (cv2.resize(a, (400, 300), interpolation=3) for a in (actual, expected))
    difference = cv2.norm(actual, expected, cv2.NORM_L2SQR) / actual.size / white**2
    if difference > 10 ** (-LEAST_PSNR / 10):
        sys.exit(f"{name} made the wrong picture")


def medians_ms(runs: dict[str, Run], rounds: int) -> dict[str, float]:
    """Those that take over a second run once."""
    times = {name: [run()] for name, run in runs.items()}
    for _ in range(rounds - 1):
        for name, run in runs.items():
            times[name] += [run()] if times[name][0] < 1 else []
    return {name: 1000 * statistics.median(series) for name, series in times.items()}


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.ours = [str(arguments.program.resolve()), "-d", "cpu"]
        self.rounds, self.match = arguments.rounds, arguments.match
        self.folder = folder
        self.photo = str(shutil.copy(arguments.corpus / "photos/Canon_EOS_450D.jpg", folder))
        self.rgb = cv2.cvtColor(cv2.imread(self.photo), cv2.COLOR_BGR2RGB)

    def pixels(self, layout: str) -> tuple[Array, Path]:
        """Deep samples get noise in their low bits, as a sensor's have."""
        image = self.rgb
        if layout == "grey8":
            image = cv2.cvtColor(image, cv2.COLOR_RGB2GRAY)
        elif layout != "rgb8":
            low = np.random.default_rng(0).integers(0, 256, image.shape, np.uint8)
            image = image.astype(np.uint16) << 8 | low
            image = image if layout == "rgb16" else image.astype(np.float32) / 65535
        path = self.folder / f"{layout}.{'pfm' if layout == 'rgbf' else 'pnm'}"
        if not path.exists():
            cv2.imwrite(str(path), image if image.ndim == 2 else image[..., ::-1])
        return image, path

    def our_filter(self, options: str, source: Path, output: Path | str) -> float:
        command = [*self.ours, *options.split(), "-F", "npy", "--report", "-", source, output]
        report = subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout
        return float(json.loads(report)["ms"]["filter"]) / 1000

    def race_filter(self, options: str, layout: str, image: Array, source: Path) -> None:
        peer = FILTERS[options][0]
        out = peer(image, None)
        self.our_filter(options, source, self.folder / "out.npy")
        check(options, np.squeeze(np.load(self.folder / "out.npy")), out)

        def run_peer() -> float:
            start = time.perf_counter()
            peer(image, out)
            return time.perf_counter() - start

        runs = {"ours": lambda: self.our_filter(options, source, os.devnull), "peer": run_peer}
        ours, theirs = medians_ms(runs, self.rounds).values()
        print_row(f"`{options}`", layout, f"{ours:.1f}", f"{theirs:.1f}", f"{theirs / ours:.2f}x")

    def filter(self) -> None:
        print_head("step", "samples", "gpufilter", "OpenCV", "ratio")
        for layout in "rgb8", "grey8", "rgb16", "rgbf":
            rows = [
                options
                for options, (_, layouts) in FILTERS.items()
                if layout in layouts.split() and self.match in f"{options} {layout}"
            ]
            if not rows:
                continue
            pixels = self.pixels(layout)
            for options in rows:
                self.race_filter(options, layout, *pixels)

    def command(self) -> None:
        print_head("command", "gpufilter", "peers, fastest first", "ratio")
        logo, output = str(self.folder / "logo.png"), self.folder / "out.jpg"
        cv2.imwrite(logo, np.dstack([self.rgb[:600, :1200] // 2, self.rgb[-600:, -1200:, 1]]))
        for options, (vips, magick) in COMMANDS.items():
            if self.match not in options:
                continue
            commands = {"ours": [*self.ours, *options.split(), self.photo, str(output)]}
            if vips:
                operation, *rest = vips.split()
                at = rest.count("LOGO")
                rest.insert(at, f"{output}[Q=85,strip]")
                commands["libvips"] = ["vips", operation, self.photo, *rest]
            if magick:
                rest = [*magick.split(), "-quality", "85", "-sampling-factor", "2x2", str(output)]
                commands["ImageMagick"] = [shutil.which("magick") or "convert", self.photo, *rest]
            runs = {
                name: checked(name, [logo if word == "LOGO" else word for word in words], output)
                for name, words in commands.items()
            }
            ms = medians_ms(runs, self.rounds)
            ours = ms.pop("ours")
            listed = ", ".join(f"{name} {ms[name]:.0f}" for name in sorted(ms, key=ms.__getitem__))
            ratio = f"{min(ms.values()) / ours:.2f}x"
            print_row(f"`{options.split(' LOGO')[0]}`", f"{ours:.0f}", listed, ratio)

    def large(self) -> None:
        print_head("step", "gpufilter", "OpenCV")
        image, source = self.rgb[:1000, :1000], self.folder / "small.ppm"
        cv2.imwrite(str(source), image[..., ::-1])
        x = np.linspace(-4, 4, 255)
        bell = np.exp(-x * x / 2) / np.exp(-x * x / 2).sum()
        noise = np.random.default_rng(0).random((255, 255))
        kernels = {
            "-b 5": np.full((5, 5), 1 / 5**2),
            "-b 1001": np.full((1001, 1001), 1 / 1001**2),
            "-g 31.7": np.outer(bell, bell),
            "-K random": noise / noise.sum(),
            "-K outer": np.outer(bell, bell * (1.5 - x * x / 2)),
        }
        for name, kernel in kernels.items():
            options = name.replace("-K ", f"-K {self.folder}/")
            if options != name:
                np.savetxt(options.split()[1], kernel)
            start = time.perf_counter()
            expected = cv2.filter2D(image, -1, kernel, borderType=EDGE)
            peer_ms = 1000 * (time.perf_counter() - start)
            output = self.folder / "out.npy"
            seconds = [self.our_filter(options, source, output) for _ in range(self.rounds)]
            check(name, np.load(output), expected)
            print_row(f"`{name}`", f"{1000 * statistics.median(seconds):.1f}", f"{peer_ms:.1f}")

    def median(self) -> None:
        sides = [3, 5, 7, 9, 15, 25, 51, 101]
        print_head("median of", *map(str, sides))
        for layout in "rgb8", "rgb16", "rgbf":
            if self.match in layout:
                source = self.pixels(layout)[1]
                options = [f"-c 1000x1000 --median {side}" for side in sides]
                seconds = [self.our_filter(each, source, os.devnull) for each in options]
                print_row(layout, *(f"{1000 * each:.1f}" for each in seconds))


def checked(name: str, command: list[str], output: Path) -> Run:
    """Our first output is kept, and each peer's first is compared with it."""
    run, expected, is_first = processes(command), output.with_stem("expected"), True

    def run_and_check() -> float:
        nonlocal is_first
        output.unlink(missing_ok=True)
        seconds = run()
        if is_first and name == "ours":
            output.rename(expected)
        elif is_first:
            check(" ".join(command), cv2.imread(str(output)), cv2.imread(str(expected)))
        is_first = False
        return seconds

    return run_and_check


def main() -> None:
    tables = ["filter", "command", "median", "large"]
    corpus = os.environ.get("GPUFILTER_CORPUS")
    program = os.environ.get("GPUFILTER", ROOT / "build" / "gpufilter")
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--program", type=Path, default=program, help="or $GPUFILTER")
    parser.add_argument(
        "--corpus", type=Path, default=corpus, required=not corpus, help="or $GPUFILTER_CORPUS"
    )
    parser.add_argument("--only", nargs="+", choices=tables, default=tables, help="these tables")
    parser.add_argument("--match", default="", help="only the rows with this text")
    parser.add_argument("--rounds", type=int, default=5)
    arguments = parser.parse_args()
    cv2.setNumThreads(CORES)
    print(f"{CORES} cores, OpenCV {cv2.__version__}; times in ms")
    scratch = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        bench = Bench(arguments, Path(folder))
        for table in arguments.only:
            getattr(bench, table)()


if __name__ == "__main__":
    main()
