#!/usr/bin/env python3
"""Times the GPU kernels beside their peers, prints a Markdown table and draws a chart.

Our time is the `filter` time in gpufilter's own report, the median over copies of the input.
Our output must equal that of `-d cpu`, and a peer's must be close to it.
"""

import argparse
import filecmp
import json
import os
import re
import statistics
import subprocess
import sys
import tempfile
from dataclasses import dataclass, field, replace
from pathlib import Path

import gpu_peers
import numpy as np
import torch
from gpu_peers import Contender, Npp, Pixels
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
COPIES = 3


@dataclass(frozen=True)
class Picture:
    width: int = 8064
    height: int = 6048
    channels: int = 3
    bits: int = 8

    def name(self) -> str:
        kind = {1: "grey", 3: "RGB", 4: "RGBA"}[self.channels]
        return f"{self.width}x{self.height} {kind}{self.bits}"

    def draw(self) -> Pixels:
        """Noise over waves: no unit may rest on zeros, and a wrong result stands out."""
        y, x, c = torch.meshgrid(
            *(torch.arange(n, device=0) for n in (self.height, self.width, self.channels)),
            indexing="ij",
        )
        waves = torch.sin(x / 83 + c) * torch.cos(y / 61)
        level = 0.5 + 0.35 * waves + 0.2 * (torch.rand(waves.shape, device=0) - 0.5)
        pixels: Pixels = (level * (2**self.bits - 1)).int().cpu().numpy()
        return pixels.astype(f"u{self.bits // 8}")

    def save(self, pixels: Pixels, path: Path) -> None:
        kind = {1: "GRAYSCALE", 3: "RGB", 4: "RGB_ALPHA"}[self.channels]
        with path.open("wb") as file:
            file.write(
                f"P7\nWIDTH {self.width}\nHEIGHT {self.height}\nDEPTH {self.channels}\n"
                f"MAXVAL {2**self.bits - 1}\nTUPLTYPE {kind}\nENDHDR\n".encode()
            )
            pixels.astype(pixels.dtype.newbyteorder(">"), copy=False).tofile(file)


@dataclass(frozen=True)
class Work:
    name: str
    picture: Picture = field(default_factory=Picture)
    size: tuple[int, int] | None = None
    interp: str = "lanczos"
    sigma: float = 0
    side: int = 0
    step: str = ""  # any other options
    is_charted: bool = False

    def kernel(self) -> Pixels:
        if self.side:
            weights = np.random.default_rng(self.side).uniform(1, 9, (self.side, self.side))
        else:
            radius = int(4 * self.sigma + 0.5)
            weights = np.exp(-0.5 * (np.arange(-radius, radius + 1) / self.sigma) ** 2)
        return np.asarray(weights / weights.sum())

    def options(self) -> list[str]:
        if self.step:
            return self.step.split()
        if self.size:
            return ["-r", f"{self.size[0]}x{self.size[1]}", "-i", self.interp]
        if self.side:
            return ["-k", ";".join(",".join(map(str, row)) for row in self.kernel().tolist())]
        return ["-g", str(self.sigma)]

    def step_peers(self, npp: Npp, pixels: Pixels) -> list[Contender]:
        name, value = self.step.split()[:2]
        if not self.is_charted:
            return []
        if name == "--bilateral":
            return npp.bilateral(pixels, *map(float, value.split(",")))
        ways = {"--median": npp.median, "--dilate": npp.dilate, "--rotate": npp.rotate}
        return ways[name](pixels, int(value))

    def peers(self, npp: Npp, pixels: Pixels) -> list[Contender]:
        if self.step:
            return self.step_peers(npp, pixels)
        is_main = self.picture.channels == 3 and self.picture.bits == 8 and self.is_charted
        if not self.size:
            peers = npp.convolve(pixels, self.kernel())
            if self.sigma and is_main:
                peers += gpu_peers.cvcuda_gaussian(pixels, len(self.kernel()), self.sigma)
            return peers
        # NPP shrinks without aliasing only by SUPER, which is a box.
        shrinks = self.size[0] < self.picture.width
        peers = (
            npp.resize(pixels, self.size, self.interp)
            if self.interp == "box" or not shrinks
            else []
        )
        if self.interp == "bicubic":
            peers += gpu_peers.torch_resize(pixels, self.size)
        if self.interp != "box" and is_main:
            peers += gpu_peers.cvcuda_resize(pixels, self.size, self.interp)
        return peers


def all_work() -> list[Work]:
    full, quarter = Picture(), (2016, 1512)
    work = [
        Work("Lanczos shrink by 4", size=quarter, is_charted=True),
        Work("bicubic shrink by 4", size=quarter, interp="bicubic", is_charted=True),
        Work("box shrink by 4", size=quarter, interp="box", is_charted=True),
        *(Work(f"Gaussian, sigma {sigma}", sigma=sigma, is_charted=True) for sigma in (1, 2, 8)),
        Work("dense 3x3", side=3, is_charted=True),
        Work("dense 5x5", side=5, is_charted=True),
        Work("dense 15x15", side=15, is_charted=True),
        Work("Lanczos shrink by 3", size=(2688, 2016)),
        Work("Lanczos to 37%", size=(2984, 2238), is_charted=True),
        Work("Lanczos to 300x400", size=(300, 400), is_charted=True),
        Work("Gaussian, sigma 50", sigma=50),
        Work("Lanczos enlarge by 2", Picture(4032, 3024), (8064, 6048), is_charted=True),
    ]
    work += [
        Work(f"median {n}x{n}", step=f"--median {n}", is_charted=n < 20) for n in (3, 5, 7, 15, 51)
    ]
    work += [Work(f"dilate {n}x{n}", step=f"--dilate {n}", is_charted=n < 20) for n in (3, 15, 101)]
    work += [
        Work("bilateral, radius 4", step="--bilateral 2,25", is_charted=True),
        Work("cubic rotation by 7°", step="--rotate 7", is_charted=True),
        Work("tone", step="--levels 16,235,1.2"),
        Work("overlay of a quarter", step="--overlay logo.png --overlay-width 50%"),
        Work("box of 1001", step="-b 1001"),
    ]
    odd = replace(full, width=8063, height=6047)
    for picture in (odd, replace(full, channels=1), Picture(1152, 864)):
        size = (picture.width // 4, picture.height // 4)
        work.append(Work("Lanczos shrink by 4", picture, size))
        work.append(Work("Gaussian, sigma 2", picture, sigma=2))
        work.append(Work("dense 5x5", picture, side=5))
    for picture in (replace(full, channels=4), replace(full, bits=16)):
        work.append(Work("Lanczos shrink by 4", picture, quarter))
        work += [Work(f"Gaussian, sigma {s}", picture, sigma=s, is_charted=True) for s in (1, 2, 8)]
    return work


@dataclass
class Figures:
    work: Work
    ms: float
    floor_ms: float
    peers: dict[str, float]


def time_ours(program: Path, work: Work, folder: Path) -> tuple[float, Pixels]:
    inputs = sorted(folder.glob("*.pam"))
    out, report, expected = folder / "out", folder / "report", folder / "expected.npy"
    command = [str(program), *work.options(), "-F", "npy", "--quiet"]
    on_gpu = [*command, "-d", "gpu", "-j1", *map(str, ["--report", report, "-t", out, *inputs])]
    with subprocess.Popen([*command, "-d", "cpu", inputs[0], expected], cwd=folder) as on_cpu:
        subprocess.run(on_gpu, cwd=folder, check=True)
    if on_cpu.returncode:
        sys.exit(f"{work.name}: -d cpu failed")
    if not filecmp.cmp(expected, out / f"{inputs[-1].stem}.npy", shallow=False):
        sys.exit(f"{work.name}: the GPU's output is not the CPU's")
    times = [json.loads(line)["ms"]["filter"] for line in report.read_text().splitlines()]
    return statistics.median(times), np.atleast_3d(np.load(expected, mmap_mode="r"))


def time_peers(work: Work, contenders: list[Contender], ours: Pixels) -> dict[str, float]:
    """The best of each peer's ways. Their rounding, sampling and alpha are not quite ours."""
    best: dict[str, float] = {}
    for peer in contenders:
        ms = gpu_peers.median_ms(peer.run)
        part = np.s_[: ours.shape[0] - 2 : 13, : ours.shape[1] - 2 : 7]
        error = np.abs(peer.result()[part].astype(np.float32) - ours[part]).mean()
        if error > (0.04 if work.size or work.step else 0.008) * 2**work.picture.bits:
            sys.exit(f"{work.name}: {peer.name} made another picture (mean error {error:.1f})")
        best[peer.name] = min(ms, best.get(peer.name, ms))
    return best


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_figures(figures: Figures) -> None:
    work, ms = figures.work, figures.ms
    peers = ", ".join(
        f"{name} {time:.3f} ({time / ms:.1f}x)" for name, time in figures.peers.items()
    )
    print_row(
        work.picture.name(),
        work.name,
        f"{ms:.3f}",
        f"{ms / figures.floor_ms:.1f}x",
        peers,
    )


def draw_chart(results: list[Figures], title: str, path: Path) -> None:
    import matplotlib.pyplot as plt

    rows = [figures for figures in results if figures.peers and figures.work.is_charted]
    figure, axes = plt.subplots(figsize=(8, 0.33 * len(rows) + 1), layout="constrained")
    names = [f"{row.work.name}, {row.work.picture.name().split()[1]}" for row in rows]
    ratios = [min(row.peers.values()) / row.ms for row in rows]
    labels = [
        f"{ratio:.1f}x {min(row.peers, key=row.peers.__getitem__)}"
        for ratio, row in zip(ratios, rows, strict=True)
    ]
    axes.bar_label(axes.barh(names, ratios, color="#3b7dd8"), labels, padding=3, fontsize=9)
    axes.axvline(1, color="black", linewidth=0.8)
    axes.invert_yaxis()
    axes.margins(x=0.3, y=0.01)
    axes.set(title=title, xlabel="speed over the fastest peer")
    figure.savefig(path, dpi=90)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_program = os.environ.get("GPUFILTER", ROOT / "build" / "gpufilter")
    parser.add_argument("--program", type=Path, default=default_program, help="or $GPUFILTER")
    parser.add_argument("--npp", type=Path, default="/usr/local/cuda/lib64", help="NPP's folder")
    parser.add_argument("--chart", type=Path, help="a PNG to draw")
    parser.add_argument(
        "--only", default="", help="the rows whose image and work match this pattern"
    )
    arguments = parser.parse_args()

    npp, gpu = Npp(arguments.npp), torch.cuda.get_device_name(0)
    chosen = [
        work
        for work in all_work()
        if re.search(arguments.only, f"{work.picture.name()} {work.name}")
    ]
    largest = Picture().draw()
    copy_ms = gpu_peers.copy_ms(largest)
    print(f"{gpu}; times in ms; a device copy of {Picture().name()} takes {copy_ms:.3f}\n")
    print_row("input", "work", "gpufilter", "over the floor", "peers")
    print_row(*["---"] * 5)
    results = []
    for picture in dict.fromkeys(work.picture for work in chosen):
        pixels = picture.draw()
        with tempfile.TemporaryDirectory(dir="/dev/shm") as name:
            folder = Path(name)
            picture.save(pixels, folder / "0.pam")
            logo = np.random.default_rng(0).integers(0, 256, (300, 400, 4), np.uint8)
            Image.fromarray(logo).save(folder / "logo.png")
            for copy in range(1, COPIES):
                os.link(folder / "0.pam", folder / f"{copy}.pam")
            for work in (work for work in chosen if work.picture == picture):
                ms, ours = time_ours(arguments.program.resolve(), work, folder)
                floor_ms = copy_ms * (pixels.nbytes + ours.nbytes) / (2 * largest.nbytes)
                peers = time_peers(work, work.peers(npp, pixels), ours)
                results.append(Figures(work, ms, floor_ms, peers))
                print_figures(results[-1])
    if arguments.chart:
        draw_chart(results, f"gpufilter's kernels on an {gpu}", arguments.chart)


if __name__ == "__main__":
    main()
