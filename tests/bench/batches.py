#!/usr/bin/env python3
"""Times whole JPEG batches on a machine with a GPU, beside libvips, OpenCV, Pillow and nvJPEG.

gpufilter is timed as a whole process. The peers do a part of the files, pay nothing for starting,
and are compared by their rates. A sample of our outputs must equal those of `-d cpu`.
"""

import argparse
import filecmp
import json
import os
import random
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path
from unittest import mock

import batch_peers
import cpu_libraries
import numpy as np
from PIL import Image

ROOT = Path(__file__).resolve().parents[2]
FIT = ["-r", "1024x1024", "-m", "fit"]
PEER_NAMES = {"pyvips": "libvips", "cv2": "OpenCV", "PIL": "Pillow", "torchvision": "nvJPEG"}
LEAST_PSNR = 28.0


@dataclass(frozen=True)
class Batch:
    files: str
    count: int
    peer_count: int
    options: list[str]


BATCHES = {
    "fit": [Batch("cameras", 8000, 240, FIT)],
    "small": [Batch("small", 200_000, 16000, ["-r", "224x224", "-i", "bilinear"])],
    "blur": [
        Batch("cameras", 2000, 80, ["-g", "8"]),
        Batch("cameras", 2000, 80, ["-g", "8", "--fast"]),
    ],
}


def make_originals(photos: Path, folder: Path) -> dict[str, list[Path]]:
    cameras = [
        Path(shutil.copy(path, folder))
        for path in sorted(photos.iterdir())
        if path.name.startswith(("Canon", "Kodak", "Leica", "Ultra"))
    ]
    pictures = [Image.open(path).convert("RGB") for path in cameras]
    draw = random.Random(1)
    small = [folder / f"crop{i}.jpg" for i in range(200)]
    for i, path in enumerate(small):
        picture = pictures[i % len(pictures)]
        width, height = draw.randint(333, 640), draw.randint(300, 500)
        x, y = draw.randrange(picture.width - width), draw.randrange(picture.height - height)
        picture.crop((x, y, x + width, y + height)).save(path, quality=92)
    return {"cameras": cameras, "small": small}


def check_close(name: str, made: Path, expected: Path) -> None:
    ours = Image.open(expected)
    pixels = np.asarray(Image.open(made).resize(ours.size), np.float32)
    if np.mean(np.square(pixels - np.asarray(ours))) > 255**2 / 10 ** (LEAST_PSNR / 10):
        sys.exit(f"{name} made the wrong picture")


class Bench:
    def __init__(self, program: Path, photos: Path, folder: Path) -> None:
        self.program, self.folder, self.out = program, folder, folder / "out"
        self.originals = make_originals(photos, folder)

    def listing(self, files: str, count: int) -> Path:
        """Hard links, each read and decoded anew."""
        originals = self.originals[files]
        (self.folder / files).mkdir(exist_ok=True)
        names = [f"{self.folder}/{files}/{i}.jpg" for i in range(count)]
        for i, name in enumerate(names):
            if not os.path.exists(name):
                os.link(originals[i % len(originals)], name)
        listing = self.folder / "list"
        listing.write_text("\n".join(names) + "\n")
        return listing

    def clear_outputs(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def seconds(self, listing: Path, *options: str | Path) -> float:
        self.clear_outputs()
        start = time.perf_counter()
        subprocess.run(
            [self.program, *options, "--quiet", "-T", listing, "-t", self.out], check=True
        )
        return time.perf_counter() - start

    def expected(self, batch: Batch) -> list[Path]:
        originals = self.originals[batch.files]
        options = [option for option in batch.options if option != "--fast"]
        folder = self.folder / "expected"
        subprocess.run([self.program, "-d", "cpu", *options, "-t", folder, *originals], check=True)
        return [folder / path.name for path in originals]

    def check_ours(self, batch: Batch, expected: list[Path]) -> None:
        if len(os.listdir(self.out)) != batch.count:
            sys.exit("some outputs are missing")
        for i in random.Random(2).sample(range(batch.count), 1000):
            if not filecmp.cmp(self.out / f"{i}.jpg", expected[i % len(expected)], shallow=False):
                sys.exit(f"output {i} is not that of -d cpu")

    def peer_rates(self, job: str, batch: Batch, expected: Path) -> dict[str, float]:
        listing = self.listing(batch.files, batch.peer_count)
        rates = {}
        for module in filter(cpu_libraries.has, PEER_NAMES):
            if (module, job) == ("torchvision", "blur"):
                continue  # its Gaussian is not separable, which says nothing of nvJPEG
            self.clear_outputs()
            seconds = batch_peers.seconds_apart(module, job, listing, self.out)
            check_close(module, self.out / "0.jpg", expected)
            rates[PEER_NAMES[module]] = batch.peer_count / seconds
        return dict(sorted(rates.items(), key=lambda item: -item[1]))

    def race(self, job: str) -> None:
        expected = self.expected(BATCHES[job][0])
        peers = self.peer_rates(job, BATCHES[job][0], expected[0])
        listed = ", ".join(f"{name} {rate:.0f}" for name, rate in peers.items())
        for batch in BATCHES[job]:
            rate = batch.count / self.seconds(
                self.listing(batch.files, batch.count), *batch.options
            )
            self.check_ours(batch, expected)
            work = f"{batch.count} *{batch.files}*, `{' '.join(batch.options)}`"
            ratio = rate / max(peers.values())
            print_row(work, f"{rate:.0f}", listed, f"{ratio:.1f}x")

    def stages(self, batch: Batch) -> None:
        report = self.folder / "report"
        self.seconds(
            self.listing(batch.files, batch.count // 4), *batch.options, "--report", report
        )
        lines = [json.loads(line) for line in report.read_text().splitlines()]
        for device, count in Counter(line["device"] for line in lines).items():
            own = [line["ms"] for line in lines if line["device"] == device]
            means = [f"{statistics.mean(ms[stage] for ms in own):.3f}" for stage in own[0]]
            print_row(" ".join(batch.options), device, f"{count / len(lines):.0%}", *means)

    def alone(self) -> None:
        """One worker, and so little memory that each file is a group of its own."""
        report = self.folder / "report"
        with mock.patch.dict(os.environ, GPUFILTER_GPU_MEMORY="1024"):
            self.seconds(self.listing("cameras", 200), *FIT, "-d", "gpu", "-j1", "--report", report)
        lines = [json.loads(line) for line in report.read_text().splitlines()]
        if {line["decoder"] for line in lines} != {"cuda"}:
            sys.exit("the GPU did not decode every file")
        originals = self.originals["cameras"]
        for i, path in enumerate(originals):
            own = [
                line["ms"] for line in lines if int(Path(line["input"]).stem) % len(originals) == i
            ]
            stages = ("decode", "filter", "download", "encode")
            medians = [f"{statistics.median(ms[stage] for ms in own):.2f}" for stage in stages]
            print_row(path.stem, f"{path.stat().st_size / 1e6:.1f}", *medians)

    def choice(self, count: int) -> None:
        listing = self.listing("cameras", count)
        runs: dict[str, list[float]] = {"cpu": [], "gpu": [], "auto": []}
        for _ in range(5):
            for device, series in runs.items():
                if sum(series) < 4:
                    series.append(self.seconds(listing, *FIT, "-d", device))
                    time.sleep(0.1)  # the driver goes on cleaning up after a process has ended
        times = {device: statistics.median(series) for device, series in runs.items()}
        over = times["auto"] / min(times["cpu"], times["gpu"]) - 1
        print_row(str(count), *(f"{seconds:.3f}" for seconds in times.values()), f"{over:+.0%}")

    def repeat(self, corpus: Path, runs: int) -> None:
        """A run that hangs or differs ends the benchmark."""
        inputs = [*self.originals["cameras"], *self.originals["small"]]
        inputs += [*corpus.glob("jpeg/*"), *corpus.glob("pngsuite/[bx]*")]
        for i, path in enumerate(inputs[:40]):
            data = path.read_bytes()
            inputs.append(self.folder / f"cut{i}.jpg")
            inputs[-1].write_bytes(data[: len(data) * 3 // 4] + b"\xff\xd9" * (i % 2))

        def outcome(device: str) -> tuple[int, dict[str, bytes]]:
            self.clear_outputs()
            random.shuffle(inputs)
            command: list[str | Path] = [
                self.program,
                "-d",
                device,
                "-r",
                "300x200",
                "-g",
                "1",
                "-t",
                self.out,
            ]
            environment = {**os.environ, "GPUFILTER_GPU_JPEG": "on"}
            done = subprocess.run(
                [*command, *inputs], env=environment, capture_output=True, timeout=60, check=False
            )
            return done.returncode, {path.name: path.read_bytes() for path in self.out.iterdir()}

        expected = outcome("cpu")
        for run in range(runs):
            if outcome("gpu") != expected:
                sys.exit(f"run {run} differs from -d cpu")
        bad = len(inputs) - len(expected[1])
        print(f"\n{runs} runs over {len(inputs)} files, {bad} of them bad, equal -d cpu.")

    def memory(self, batch: Batch) -> None:
        """The most that is in use during each quarter of the run."""
        listing = self.listing(batch.files, batch.count)
        self.clear_outputs()
        query = [
            "nvidia-smi",
            "--query-gpu=memory.used",
            "--format=csv,noheader,nounits",
            "-i",
            "0",
        ]
        samples = []
        with subprocess.Popen([self.program, *batch.options, "-T", listing, "-t", self.out]) as run:
            while run.poll() is None:
                pages = int(Path(f"/proc/{run.pid}/statm").read_text().split()[1])
                samples.append((pages * 4096 >> 20, int(subprocess.check_output(query))))
                time.sleep(0.2)
        if run.returncode:
            sys.exit("the batch failed")
        peaks = [quarter.max(axis=0) for quarter in np.array_split(np.array(samples), 4)]
        for column, name in enumerate(("host", "device")):
            print_row(name, *(str(peak[column]) for peak in peaks))


def print_row(*cells: str) -> None:
    print("|", " | ".join(cells), "|", flush=True)


def print_head(title: str, *cells: str) -> None:
    print(f"\n{title}\n")
    print_row(*cells)
    print_row(*["---"] * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_program = os.environ.get("GPUFILTER", ROOT / "build" / "gpufilter")
    parser.add_argument("--program", type=Path, default=default_program, help="or $GPUFILTER")
    corpus = os.environ.get("GPUFILTER_CORPUS")
    parser.add_argument("--corpus", type=Path, default=corpus, required=not corpus)
    parts = [*BATCHES, "stages", "alone", "auto", "repeat", "memory"]
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        bench = Bench(arguments.program.resolve(), arguments.corpus / "photos", Path(folder))
        print_head("Images a second", "work", "gpufilter", "peers", "ratio")
        for job in BATCHES:
            if job in arguments.only:
                bench.race(job)
        if "stages" in arguments.only:
            stages = ("decode", "upload", "filter", "download", "encode")
            print_head("Mean ms for an image", "work", "device", "share", *stages)
            for batches in BATCHES.values():
                for batch in batches:
                    bench.stages(batch)
        if "alone" in arguments.only:
            print_head("Median ms", "file", "MB", "decode", "filter", "download", "encode")
            bench.alone()
        if "auto" in arguments.only:
            print_head("Seconds", "files", "`-d cpu`", "`-d gpu`", "`auto`", "over the better")
            for count in (1, 10, 100, 1000):
                bench.choice(count)
        if "repeat" in arguments.only:
            bench.repeat(arguments.corpus, 50)
        if "memory" in arguments.only:
            print_head("MiB in each quarter of the small batch", "memory", "1", "2", "3", "4")
            bench.memory(BATCHES["small"][0])


if __name__ == "__main__":
    main()
