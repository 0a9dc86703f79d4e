#!/usr/bin/env python3
"""Times `gpufilter -d cpu` beside its peers and prints a Markdown table.

Every contender runs once in each round, in turn, and the median of the rounds counts. Programs are
timed as whole processes. Libraries are timed inside Python, so they pay nothing for starting.
Peers may let the JPEG decoder shrink as far as --fast may: to twice the final size.
"""

import argparse
import os
import shutil
import statistics
import struct
import subprocess
import sys
import tempfile
import time
import zlib
from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

import cpu_libraries
import numpy as np
from PIL import Image, ImageFilter

ROOT = Path(__file__).resolve().parents[2]
CORES = len(os.sched_getaffinity(0))
VIPS_JPEG = "[Q=85,keep=none]"
LEAST_PSNR = 28.0  # a JPEG of the right picture has more; a shifted or unfiltered one has less

Run = Callable[[], float]  # does the work, and gives the seconds that it took


@dataclass
class Race:
    """Contenders that make the same files. `ours` names ours, and the rest are peers."""

    ours: list[str]
    expected: Image.Image
    outputs: list[Path]
    runs: dict[str, Run] = field(default_factory=dict)
    is_lossless: bool = False


def processes(*commands: list[str], env: dict[str, str] | None = None) -> Run:
    def run() -> float:
        environment = {**os.environ, **(env or {})}
        start = time.perf_counter()
        children = [subprocess.Popen(command, env=environment) for command in commands]
        if any([child.wait() for child in children]):  # noqa: C419 (each must be waited for)
            sys.exit(f"failed: {' '.join(commands[0][:12])}")
        return time.perf_counter() - start

    return run


def library(name: str, job: str, inputs: list[Path], outputs: list[Path]) -> Run:
    pairs = [str(path) for pair in zip(inputs, outputs, strict=True) for path in pair]
    command = [sys.executable, cpu_libraries.__file__, name, job, *pairs]
    return lambda: float(subprocess.run(command, stdout=subprocess.PIPE, check=True).stdout)


class Races:
    def __init__(self, program: Path, photos: Path, folder: Path, quick: bool) -> None:
        self.quick = quick
        self.ours = [str(program), "-d", "cpu"]
        self.folder = folder
        self.photo = Path(shutil.copy(photos / "Canon_EOS_450D.jpg", folder))
        self.kodim = Path(shutil.copy(photos / "kodim23.png", folder))
        self.pixels = Image.open(self.photo).convert("RGB")
        self.jpeg = folder / "out.jpg"

    def add_peers(
        self, race: Race, job: str, source: Path, vips: list[str], magick: list[str]
    ) -> Race:
        """`vips` is an operation and what follows its files; `magick` follows the input."""
        output = race.outputs[0]
        is_jpeg = output.suffix == ".jpg"
        if shutil.which("vips"):
            saved = f"{output}{VIPS_JPEG if is_jpeg else '[keep=none]'}"
            race.runs["libvips"] = processes(["vips", vips[0], str(source), saved, *vips[1:]])
        elif cpu_libraries.has("pyvips"):
            race.runs["libvips (pyvips)"] = library("pyvips", job, [source], [output])
        # These take the others many seconds.
        if self.quick and job in ("blur", "convert") and len(race.runs) > len(race.ours):
            return race
        rest = [str(source), *magick, *(["-quality", "85"] if is_jpeg else []), str(output)]
        shrinks = job == "fit"
        if shutil.which("gm"):
            hint = ["-size", "2048x1366"] if shrinks else []
            race.runs["GraphicsMagick"] = processes(["gm", "convert", *hint, *rest])
        if convert := shutil.which("magick") or shutil.which("convert"):
            hint = ["-define", "jpeg:size=2048x1366"] if shrinks else []
            race.runs["ImageMagick"] = processes([convert, *hint, *rest])
        return race

    def race(
        self,
        rows: dict[str, list[str]],
        files: list[str],
        expected: Image.Image,
        outputs: list[Path],
    ) -> Race:
        race = Race(list(rows), expected, outputs)
        for name, options in rows.items():
            race.runs[name] = processes([*self.ours, *options, *files])
        return race

    def stretch(self, name: str, source: Path) -> Race:
        expected = Image.open(source).convert("RGB").resize((300, 400), Image.LANCZOS)
        rows = {name: ["-r", "300x400"]}
        race = self.race(rows, [str(source), str(self.jpeg)], expected, [self.jpeg])
        vips = ["thumbnail", "300", "--height", "400", "--size", "force"]
        return self.add_peers(race, "stretch", source, vips, ["-resize", "300x400!"])

    def small(self) -> Race:
        return self.stretch("kodim23.png, `-r 300x400`, to JPEG", self.kodim)

    def png_in(self) -> Race:
        source = self.folder / "photo.png"
        self.pixels.save(source, icc_profile=None)
        return self.stretch("photo as PNG, `-r 300x400`", source)

    def fitted(self) -> Image.Image:
        return self.pixels.resize((1024, 683), Image.LANCZOS)

    def fit(self) -> Race:
        options = ["-r", "1024x1024", "-m", "fit"]
        rows = {
            "photo, `-r 1024x1024 -m fit`": options,
            "the same with `--fast`": [*options, "--fast"],
        }
        race = self.race(rows, [str(self.photo), str(self.jpeg)], self.fitted(), [self.jpeg])
        return self.add_peers(
            race, "fit", self.photo, ["thumbnail", "1024"], ["-resize", "1024x1024"]
        )

    def progressive(self) -> Race:
        source = self.folder / "progressive.jpg"
        Image.open(self.photo).save(source, quality="keep", progressive=True, icc_profile=None)
        rows = {"photo as a progressive JPEG, to 1024": ["-r", "1024x1024", "-m", "fit"]}
        race = self.race(rows, [str(source), str(self.jpeg)], self.fitted(), [self.jpeg])
        return self.add_peers(race, "fit", source, ["thumbnail", "1024"], ["-resize", "1024x1024"])

    def blur(self) -> Race:
        expected = self.pixels.filter(ImageFilter.GaussianBlur(2))
        rows = {"photo, `-g 2`, to JPEG": ["-g", "2"]}
        race = self.race(rows, [str(self.photo), str(self.jpeg)], expected, [self.jpeg])
        vips = ["gaussblur", "2", "--min-ampl", str(cpu_libraries.LEAST_AMPLITUDE)]
        return self.add_peers(race, "blur", self.photo, vips, ["-blur", "8x2"])

    def two_passes(self, option: str, vips: str, magick: list[str]) -> Race:
        rows = {f"photo with `{option}`": [option]}
        race = self.race(rows, [str(self.photo), str(self.jpeg)], self.pixels, [self.jpeg])
        if shutil.which("vips"):
            saved = f"{self.jpeg}{VIPS_JPEG[:-1]},{vips}]"
            race.runs["libvips"] = processes(["vips", "copy", str(self.photo), saved])
        settings = ["-quality", "85", "-sampling-factor", "2x2", *magick]
        if convert := shutil.which("magick") or shutil.which("convert"):
            race.runs["ImageMagick"] = processes(
                [convert, str(self.photo), *settings, str(self.jpeg)]
            )
        return race

    def optimize(self) -> Race:
        """ImageMagick optimizes unasked."""
        return self.two_passes("--optimize", "optimize_coding", [])

    def progressive_out(self) -> Race:
        return self.two_passes("--progressive", "interlace", ["-interlace", "JPEG"])

    def png_out(self) -> Race:
        output = self.folder / "out.png"
        rows: dict[str, list[str]] = {"photo to PNG": []}
        race = self.race(rows, [str(self.photo), str(output)], self.pixels, [output])
        race.is_lossless = True
        return self.add_peers(race, "convert", self.photo, ["copy"], [])

    def batch(self, count: int) -> Race:
        inputs = [self.folder / f"{i}.jpg" for i in range(count)]
        for path in inputs:
            os.link(self.photo, path)
        small = self.folder / "small"
        small.mkdir()
        outputs = [small / path.name for path in inputs]
        options = ["-r", "1024x1024", "-m", "fit", "--fast", "--quiet", "-t", str(small)]
        rows = {f"{count} photos to 1024, `--fast`": options}
        race = self.race(rows, [str(path) for path in inputs], self.fitted(), outputs)
        if shutil.which("vipsthumbnail"):
            command = ["vipsthumbnail", "-s", "1024", "-o", f"{small}/%s.jpg{VIPS_JPEG}"]
            shares = [[*command, *map(str, inputs[i::CORES])] for i in range(min(CORES, count))]
            race.runs["libvips"] = processes(*shares, env={"VIPS_CONCURRENCY": "1"})
        elif cpu_libraries.has("pyvips"):
            race.runs["libvips (pyvips)"] = library("pyvips", "fit", inputs, outputs)
        for name, module in (("OpenCV", "cv2"), ("Pillow", "PIL")):
            if cpu_libraries.has(module):
                race.runs[name] = library(module, "fit", inputs, outputs)
        return race


def check_outputs(name: str, race: Race) -> None:
    for path in race.outputs:
        if not path.exists():
            sys.exit(f"{name} did not write {path}")
    for path in {race.outputs[0], race.outputs[-1]}:
        image = Image.open(path).convert("RGB")
        # Peers round the derived side either way.
        if image.width != race.expected.width or abs(image.height - race.expected.height) > 1:
            sys.exit(f"{name} made {image.size}, not {race.expected.size}")
        pixels = np.asarray(image.resize(race.expected.size), np.float32)
        error = float(np.mean(np.square(pixels - np.asarray(race.expected))))
        is_exact = race.is_lossless and name in race.ours
        if error > (0 if is_exact else 255**2 / 10 ** (LEAST_PSNR / 10)):
            sys.exit(f"{name} made the wrong picture (mean squared error {error:.1f})")


def run_race(race: Race, rounds: int) -> None:
    """The first round warms up and is checked. Peers far behind by then run no more."""
    first: dict[str, float] = {}
    sizes: dict[str, int] = {}
    for name, run in race.runs.items():
        for path in race.outputs:
            path.unlink(missing_ok=True)
        first[name] = run()
        check_outputs(name, race)
        sizes[name] = race.outputs[0].stat().st_size
    peers = [name for name in race.runs if name not in race.ours]
    if not peers:
        sys.exit("no peer is installed: libvips, pyvips, GraphicsMagick or ImageMagick")
    cutoff = max(2 * min(first[name] for name in peers), 1.0)
    times = {name: list[float]() for name in race.runs if name not in peers or first[name] < cutoff}
    for _ in range(rounds):
        for name, series in times.items():
            for path in race.outputs:
                path.unlink()
            series.append(race.runs[name]())
    ms = {name: 1000 * statistics.median(times.get(name, [first[name]])) for name in race.runs}
    peers.sort(key=ms.__getitem__)
    listed = ", ".join(f"{name} {ms[name]:.1f}" for name in peers)
    vips_size = next((sizes[name] for name in peers if name.startswith("libvips")), 0)
    for name in race.ours:
        result = f"{ms[peers[0]] / ms[name]:.2f}x"
        if race.outputs[0].suffix in {".png", ".gif"}:
            result += f", size {sizes[name] / (vips_size or sizes[peers[0]]) - 1:+.1%}"
        print_row(name, f"{ms[name]:.1f}", listed, result)


def write_ramp(path: Path, side: int) -> None:
    """An RGB PNG that brightens from left to right. One compressed band is written many times."""

    def chunk(kind: bytes, data: bytes) -> bytes:
        return (
            struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))
        )

    band_rows = 100
    band = (
        b"\0" + (np.arange(3 * side) * 256 // (3 * side)).astype(np.uint8).tobytes()
    ) * band_rows
    packer = zlib.compressobj(wbits=-15)
    packed = chunk(b"IDAT", packer.compress(band) + packer.flush(zlib.Z_FULL_FLUSH))
    checksum = 1
    with path.open("wb") as file:
        file.write(b"\x89PNG\r\n\x1a\n")
        file.write(chunk(b"IHDR", struct.pack(">IIBBBBB", side, side, 8, 2, 0, 0, 0)))
        file.write(chunk(b"IDAT", b"\x78\x9c"))
        for _ in range(side // band_rows):
            file.write(packed)
            checksum = zlib.adler32(band, checksum)
        file.write(
            chunk(b"IDAT", packer.flush() + struct.pack(">I", checksum)) + chunk(b"IEND", b"")
        )


def print_peak_memory(name: str, command: list[str]) -> None:
    # A child's peak starts at its parent's, so a bare interpreter stands in between.
    launcher = (
        "import os, sys; _, status, usage = os.wait4(os.spawnv(os.P_NOWAIT, sys.argv[1], "
        "sys.argv[1:]), 0); print(usage.ru_maxrss); sys.exit(status != 0)"
    )
    start = time.perf_counter()
    kibibytes = int(subprocess.check_output([sys.executable, "-S", "-c", launcher, *command]))
    ms = 1000 * (time.perf_counter() - start)
    print_row(name, f"{ms:.0f}", "", f"{kibibytes * 1024 / 1e6:.0f} MB resident")


def measure_memory(races: Races) -> None:
    source, output = races.folder / "huge.png", races.folder / "out.png"
    write_ramp(source, 20000)
    command = [*races.ours, "-r", "1000x", str(source), str(output)]
    print_peak_memory("20000x20000 PNG, `-r 1000x`", command)
    pixels = np.asarray(Image.open(output), np.float32)
    ramp = (np.arange(1000)[:, None] + 0.5) * 0.256 - 0.5
    if pixels.shape != (1000, 1000, 3) or np.abs(pixels - ramp).max() > 1.5:
        sys.exit("the large PNG came out wrong")


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(*cells: str) -> None:
    print()
    print_row(*cells)
    print_row(*["---"] * len(cells))


def parse_arguments(description: str | None, names: list[str]) -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=description)
    default_program = os.environ.get("GPUFILTER", ROOT / "build" / "gpufilter")
    parser.add_argument("--program", type=Path, default=default_program, help="or $GPUFILTER")
    corpus = os.environ.get("GPUFILTER_CORPUS")
    parser.add_argument(
        "--corpus",
        type=Path,
        default=corpus,
        required=not corpus,
        help="holds photos/Canon_EOS_450D.jpg and photos/kodim23.png; or $GPUFILTER_CORPUS",
    )
    parser.add_argument("--quick", action="store_true", help="fewer rounds, files and slow peers")
    parser.add_argument("--only", nargs="+", choices=names, default=names, help="these rows")
    return parser.parse_args()


def main() -> None:
    arguments = parse_arguments(
        __doc__,
        [
            "small",
            "fit",
            "progressive",
            "png-in",
            "blur",
            "optimize",
            "progressive-out",
            "png-out",
            "batch",
            "memory",
        ],
    )
    quick = arguments.quick
    scratch = "/dev/shm" if os.access("/dev/shm", os.W_OK) else None
    with tempfile.TemporaryDirectory(dir=scratch) as folder:
        races = Races(arguments.program.resolve(), arguments.corpus / "photos", Path(folder), quick)
        batch = min(200, 8 * CORES) if quick else 200
        rounds: dict[str, tuple[Callable[[], Race], int]] = {
            "small": (races.small, 7 if quick else 41),
            "fit": (races.fit, 3 if quick else 21),
            "progressive": (races.progressive, 3 if quick else 21),
            "png-in": (races.png_in, 3 if quick else 11),
            "blur": (races.blur, 3 if quick else 11),
            "optimize": (races.optimize, 3 if quick else 11),
            "progressive-out": (races.progressive_out, 3 if quick else 11),
            "png-out": (races.png_out, 1 if quick else 5),
            "batch": (lambda: races.batch(batch), 1 if quick else 3),
        }
        print(f"{CORES} cores; times in ms")
        print_head("work", "gpufilter", "peers, fastest first", "result")
        for name, (make, count) in rounds.items():
            if name in arguments.only:
                run_race(make(), count)
        if "memory" in arguments.only:
            measure_memory(races)


if __name__ == "__main__":
    main()
