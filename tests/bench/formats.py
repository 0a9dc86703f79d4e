#!/usr/bin/env python3
"""Times the other formats and kinds of output with `-d cpu`, as cpu.py does, and compares sizes.

It needs `vips` with every format, ImageMagick, `pngquant`, and a build with every library.
"""

import io
import subprocess
import tempfile
from collections.abc import Callable
from pathlib import Path

import numpy as np
import png_contents
from PIL import Image

from cpu import (
    CORES,
    Race,
    Races,
    parse_arguments,
    print_head,
    print_peak_memory,
    print_row,
    processes,
    run_race,
)

FIT = ["-r", "1024x1024", "-m", "fit"]


def call(*command: object) -> None:
    subprocess.run(list(map(str, command)), check=True, stderr=subprocess.DEVNULL)


def psnr(path: Path, expected: Image.Image) -> float:
    error = np.asarray(Image.open(path).convert("RGB"), np.float32) - np.asarray(expected)
    return float(10 * np.log10(255**2 / np.mean(np.square(error))))


def race_thumbnails(races: Races, name: str, source: Path) -> None:
    theirs = ["vipsthumbnail", "-s", "1024", "-o", f"{races.jpeg}[Q=85,strip]", str(source)]
    call(*theirs)
    expected = Image.open(races.jpeg).convert("RGB")
    race = races.race({name: FIT}, [str(source), str(races.jpeg)], expected, [races.jpeg])
    race.runs["libvips"] = processes(theirs, env={"VIPS_WARNING": "0"})
    run_race(race, 7)


def read_formats(races: Races, corpus: Path) -> None:
    race_thumbnails(races, "an iPhone's HEIC to 1024", corpus / "formats/heic/arrow.heic")
    for extension in "avif", "jxl", "webp", "tif", "gif", "bmp":
        source = races.folder / f"photo.{extension}"
        call(*races.ours, "-c", "3000x2000", races.photo, source)
        race_thumbnails(races, f"6 MP {extension} to 1024", source)


def race_animation(races: Races) -> None:
    source, output = races.folder / "pan.gif", races.folder / "out.gif"
    scene = races.pixels.reduce(5)
    frames = [scene.crop((0, 0, 640, 480)) for _ in range(30)]
    for number, frame in enumerate(frames):
        frame.paste(scene.reduce(4), (12 * number, 9 * number))
    palette = frames[0].quantize()
    frames = [frame.quantize(palette=palette, dither=Image.Dither.NONE) for frame in frames]
    frames[0].save(source, save_all=True, append_images=frames[1:], duration=50)
    expected = frames[0].convert("RGB").resize((320, 240), Image.LANCZOS)
    rows = {"a GIF of 30 frames, halved": ["-r", "50%"]}
    race = races.race(rows, [str(source), str(output)], expected, [output])
    race.runs["libvips"] = processes(["vips", "thumbnail", f"{source}[n=-1]", str(output), "320"])
    run_race(race, 7)


def measure_pages(races: Races) -> None:
    source, output = races.folder / "stack.tif", races.folder / "out.tif"
    page = races.pixels.crop((0, 0, 512, 512))
    page.save(source, save_all=True, append_images=[page] * 999)
    command = [*races.ours, "-r", "50%", str(source), str(output)]
    print_peak_memory("a TIFF of 1,000 pages, halved", command)
    with Image.open(output) as result:
        result.seek(999)
        if result.tobytes() != page.resize((256, 256), Image.LANCZOS).tobytes():
            raise SystemExit("the last page came out wrong")
    source.unlink()


def race_limit(races: Races, limit: int, is_fitted: bool, flag: str = "") -> None:
    """The peer is a plain run, which is not held to the limit."""
    files = [str(races.photo), str(races.jpeg)]
    options = [*(FIT if is_fitted else []), *flag.split()]
    shown = f"{flag} --max-bytes {limit}".strip()
    name = f"photo{' to 1024' if is_fitted else ''}, `{shown}`"
    rows = {name: [*options, "--max-bytes", str(limit)]}
    race = races.race(rows, files, races.fitted() if is_fitted else races.pixels, [races.jpeg])
    race.runs[name]()
    if not 0.85 * limit < races.jpeg.stat().st_size <= limit:
        raise SystemExit("the file does not just fit")
    race.runs["no limit"] = processes([*races.ours, *options, *files])
    run_race(race, 11)


def race_limits(races: Races) -> None:
    race_limit(races, 60_000, is_fitted=True)
    for flag in "", "--optimize", "--progressive":
        race_limit(races, 400_000, is_fitted=False, flag=flag)


def race_tiff(races: Races) -> None:
    """The peer writes a PNG, under the same name."""
    files = [str(races.photo), str(races.folder / "out")]
    race = races.race({"photo to TIFF": ["-F", "tiff"]}, files, races.pixels, [Path(files[1])])
    race.is_lossless = True
    race.runs["to PNG"] = processes([*races.ours, "-F", "png", *files])
    run_race(race, 11)


def race_palettes(races: Races, corpus: Path) -> None:
    print_head("256 colours", "gpufilter", "pngquant", "result")
    output, qualities = races.folder / "out.png", []
    for source in sorted(corpus.glob("photos/*.png")):
        expected = Image.open(source).convert("RGB")
        race = Race([source.name], expected, [output])
        race.runs[source.name] = processes(
            [*races.ours, "--colors", "256", str(source), str(output)]
        )
        race.runs["pngquant"] = processes(["pngquant", "-f", "-o", str(output), "256", str(source)])
        run_race(race, 5)
        for run in race.runs.values():
            run()
            qualities.append(psnr(output, expected))
    print("\ndB over pngquant:", np.round(np.subtract(qualities[::2], qualities[1::2]), 2))


def compare_sizes(races: Races) -> None:
    print_head("content", "bytes", "over the peer's")
    source, output = races.folder / "in.png", races.folder / "out.png"
    photo = races.pixels.resize((1800, 1200), Image.LANCZOS)
    for name, make in png_contents.CONTENTS.items():
        picture, theirs = make(photo), io.BytesIO()
        picture.save(theirs, "png")
        source.write_bytes(theirs.getvalue())
        call(*races.ours, source, output)
        if not np.array_equal(Image.open(output), picture):
            raise SystemExit(f"{name} came out wrong")
        size = output.stat().st_size
        print_row(name, str(size), f"{size / theirs.tell():.2f} of Pillow's")
    scan, ours, magick = (races.folder / f"{name}.tif" for name in ("scan", "ours", "magick"))
    page = png_contents.text(races.pixels.reduce(4)).convert("L").resize((4272, 2848))
    page.convert("1", dither=Image.Dither.NONE).save(scan, compression="group4")
    call(*races.ours, "-r", "50%", "--depth", "1", scan, ours)
    call("convert", scan, "-resize", "50%", "-threshold", "50%", "-compress", "group4", magick)
    size = ours.stat().st_size
    print_row("a scan, halved", str(size), f"{size / magick.stat().st_size:.2f} of ImageMagick's")


def main() -> None:
    names = ["read", "animation", "pages", "limit", "tiff", "palettes", "sizes"]
    arguments = parse_arguments(__doc__, names)
    with tempfile.TemporaryDirectory(dir="/dev/shm") as folder:
        corpus = arguments.corpus
        races = Races(arguments.program.resolve(), corpus / "photos", Path(folder), arguments.quick)
        parts: list[Callable[[], None]] = [
            lambda: read_formats(races, corpus),
            lambda: race_animation(races),
            lambda: measure_pages(races),
            lambda: race_limits(races),
            lambda: race_tiff(races),
            lambda: race_palettes(races, corpus),
            lambda: compare_sizes(races),
        ]
        print(f"{CORES} cores; times in ms")
        print_head("work", "gpufilter", "peers, fastest first", "result")
        for name, part in zip(names, parts, strict=True):
            if name in arguments.only:
                part()


if __name__ == "__main__":
    main()
