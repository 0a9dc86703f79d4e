#!/usr/bin/env python3
"""Times folders of progressive JPEG, PNG and mixed files on a machine with a GPU.

gpufilter is timed as a whole process under `auto`. OpenCV has a process for each core, does a part
of the files and pays nothing for starting. A sample of our outputs must equal those of `-d cpu`.
"""

import argparse
import filecmp
import functools
import json
import multiprocessing
import os
import random
import shutil
import subprocess
import sys
import tarfile
import tempfile
import time
from collections import Counter
from dataclasses import dataclass
from pathlib import Path

import batch_peers
import cpu_libraries
import png_contents
from batches import ROOT, check_close, print_head, print_row
from PIL import Image


@dataclass(frozen=True)
class Work:
    files: str
    size: tuple[int, int]
    extension: str = "jpg"
    flags: str = ""
    has_peers: bool = True

    def options(self) -> list[str]:
        size = f"{self.size[0]}x{self.size[1]}"
        return ["-r", size, "-F", self.extension, *self.flags.split()]


PEER_FILES = 640
WORK = {
    "progressive": Work("progressive", (512, 341)),
    "png": Work("png", (512, 288)),
    "png-to-png": Work("png", (960, 540), "png"),
    "to-png": Work("baseline", (1024, 683), "png"),
    "to-progressive": Work("baseline", (1024, 683), flags="--progressive"),
    "plain": Work("baseline", (1024, 683)),
    "optimize": Work("baseline", (1024, 683), flags="--optimize", has_peers=False),
    "max-bytes": Work("baseline", (1024, 683), flags="--max-bytes 60k", has_peers=False),
    "mixed": Work("mixed", (512, 384)),
    "tar": Work("baseline", (1024, 683), flags="--tar", has_peers=False),
}


@functools.cache
def photo(path: Path) -> Image.Image:
    return Image.open(path).convert("RGB")


def make_file(photos: list[Path], folder: Path, kind: str, number: int) -> Path:
    """A crop of its own, scaled to the kind's size."""
    draw = random.Random(f"{kind}{number}")
    size = (1920, 1080) if kind == "png" else (2048, 1365)
    coding = kind
    if kind == "mixed":
        width = round(400 * 10 ** draw.random())
        size = (width, round(width * draw.uniform(0.55, 1.0)))
        coding = (["baseline"] * 11 + ["progressive"] * 5 + ["png", "png", "screen", "alpha"])[
            number % 20
        ]
    source = photo(photos[number % len(photos)])
    scale = draw.uniform(0.6, 1) * min(source.width / size[0], source.height / size[1])
    x, y = (
        draw.uniform(0, whole - scale * part) for whole, part in zip(source.size, size, strict=True)
    )
    picture = source.resize(
        size, Image.Resampling.BICUBIC, (x, y, x + scale * size[0], y + scale * size[1])
    )
    is_jpeg = coding in {"baseline", "progressive"}
    path = folder / f"{kind}{number}.{'jpg' if is_jpeg else 'png'}"
    if is_jpeg:
        picture.save(path, quality=draw.randint(75, 95), progressive=coding == "progressive")
    else:
        contents = {"screen": "screenshot", "alpha": "photo, cut out"}.get(coding, "photo")
        png_contents.CONTENTS[contents](picture).save(path)
    return path


class Bench:
    def __init__(self, arguments: argparse.Namespace, folder: Path) -> None:
        self.arguments, self.folder, self.out = arguments, folder, folder / "out"
        self.program = arguments.program.resolve()
        self.made: dict[str, list[Path]] = {}

    def inputs(self, kind: str) -> list[Path]:
        """Hard links to the distinct files, each read and decoded anew."""
        if kind not in self.made:
            photos = sorted(self.arguments.corpus.glob("photos/*.jpg"))
            with multiprocessing.Pool() as pool:
                make = functools.partial(make_file, photos, self.folder, kind)
                numbers = sorted(range(self.arguments.distinct), key=lambda n: n % len(photos))
                files = pool.map(make, numbers, max(len(numbers) // 32, 1))
            (self.folder / kind).mkdir()
            chosen = random.Random(1).choices(files, k=self.arguments.count)
            self.made[kind] = [
                self.folder / kind / f"{i:05}{f.suffix}" for i, f in enumerate(chosen)
            ]
            for original, link in zip(chosen, self.made[kind], strict=True):
                os.link(original, link)
        return self.made[kind]

    def clear_outputs(self) -> None:
        shutil.rmtree(self.out, ignore_errors=True)
        self.out.mkdir()

    def shards(self, inputs: list[Path]) -> list[Path]:
        paths = [self.folder / f"{first}.tar" for first in range(0, len(inputs), 1000)]
        for first, path in zip(range(0, len(inputs), 1000), paths, strict=True):
            with tarfile.open(path, "w", dereference=True) as archive:
                for member in inputs[first : first + 1000]:
                    archive.add(member, member.name)
        return paths

    def run(
        self, work: Work, inputs: list[Path], *more: str, **variables: str
    ) -> tuple[float, int]:
        """Gives the seconds, and the most MiB that the device had in use."""
        self.clear_outputs()
        query = "nvidia-smi --query-gpu=memory.used --format=csv,noheader,nounits -i 0 -lms 250"
        command = [self.program, *work.options(), *more, "--quiet", "-t", self.out, *inputs]
        with subprocess.Popen(query.split(), stdout=subprocess.PIPE) as watcher:
            start = time.perf_counter()
            subprocess.run(command, env=os.environ | variables, check=True)
            seconds = time.perf_counter() - start
            watcher.terminate()
            return seconds, max(map(int, watcher.communicate()[0].split()), default=0)

    def check(self, work: Work, inputs: list[Path]) -> Path:
        """Gives the first input's expected output."""
        sample, expected = inputs[:: len(inputs) // 100], self.folder / "expected"
        options = [option for option in work.options() if option != "--tar"]
        subprocess.run([self.program, "-d", "cpu", *options, "-t", expected, *sample], check=True)
        for shard in list(self.out.glob("*.tar")):
            subprocess.run(["tar", "xf", shard, "-C", self.out], check=True)
            shard.unlink()
        names = [f"{path.stem}.{work.extension}" for path in sample]
        same = filecmp.cmpfiles(self.out, expected, names, shallow=False)[0]
        if len(same) != len(names) or len(os.listdir(self.out)) != len(inputs):
            sys.exit(f"{work}: the outputs are not those of -d cpu")
        return expected / names[0]

    def peer_rates(self, work: Work, inputs: list[Path], expected: Path) -> dict[str, float]:
        listing, rates = self.folder / "list", {}
        listing.write_text("".join(f"{path}\n" for path in inputs[:PEER_FILES]))
        job = f"{work.size[0]},{work.size[1]},{work.extension},{work.flags}"
        is_for_nvjpeg = work.files in {"baseline", "progressive"} and job.endswith("jpg,")
        for module, name in [("cv2", "OpenCV"), ("torchvision", "nvJPEG")][: 1 + is_for_nvjpeg]:
            if not cpu_libraries.has(module):
                continue
            self.clear_outputs()
            seconds = batch_peers.seconds_apart(module, job, listing, self.out)
            rates[name] = len(inputs[:PEER_FILES]) / seconds
            check_close(name, self.out / expected.name, expected)
        return rates

    def race(self, name: str) -> None:
        work = WORK[name]
        inputs = self.inputs(work.files)
        given = self.shards(inputs) if name == "tar" else inputs
        seconds, memory = self.run(work, given)
        expected = self.check(work, inputs)
        cells = [name, f"{len(inputs) / seconds:.0f}", f"{memory / 1024:.1f}"]
        if self.arguments.alone:
            print_row(*cells)
            return
        cells.append(f"{len(inputs) / self.run(work, given, GPUFILTER_GPU_MEMORY='3400')[0]:.0f}")
        peers = self.peer_rates(work, inputs, expected) if work.has_peers else {}
        print_row(
            *cells,
            ", ".join(
                f"{peer} {rate:.0f} ({len(inputs) / seconds / rate:.1f}x)"
                for peer, rate in peers.items()
            ),
        )

    def stages(self, name: str) -> None:
        work, report = WORK[name], self.folder / "report"
        self.run(work, self.inputs(work.files)[:4000], "--report", str(report))
        lines = [json.loads(line) for line in report.read_text().splitlines()]
        ways = [(line["device"], line["decoder"], line.get("encoder", "CPU")) for line in lines]
        for way, count in Counter(ways).most_common():
            own = [line["ms"] for line, its in zip(lines, ways, strict=True) if its == way]
            means = [f"{sum(ms[stage] for ms in own) / count:.2f}" for stage in own[0]]
            print_row(name, *way, f"{count / len(lines):.0%}", *means)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    default_program = os.environ.get("GPUFILTER", ROOT / "build" / "gpufilter")
    parser.add_argument("--program", type=Path, default=default_program, help="or $GPUFILTER")
    corpus = os.environ.get("GPUFILTER_CORPUS")
    parser.add_argument("--corpus", type=Path, default=corpus, required=not corpus)
    parser.add_argument("--only", nargs="+", choices=list(WORK), default=list(WORK))
    parser.add_argument(
        "--stages", nargs="+", choices=list(WORK), default=[], help="also split these"
    )
    parser.add_argument("--count", type=int, default=8000, help="of files in a run")
    parser.add_argument("--distinct", type=int, default=200, help="of those")
    parser.add_argument(
        "--alone", action="store_true", help="no peers, and no run in little memory"
    )
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        bench = Bench(arguments, Path(folder))
        print_head("Files a second", "work", "gpufilter", "device GiB", "in 4 GB", "peers")
        for name in arguments.only:
            bench.race(name)
        if arguments.stages:
            stages = ("decode", "upload", "filter", "download", "encode")
            print_head("Mean ms", "work", "device", "decoder", "encoder", "share", *stages)
        for name in arguments.stages:
            bench.stages(name)


if __name__ == "__main__":
    main()
