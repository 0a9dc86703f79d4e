"""Progressive JPEG and PNG on the GPU: the verdicts, pixels and bytes of the CPU."""

import io
import os
import shutil
import subprocess
import zlib
from pathlib import Path

import numpy as np
import oracle
import pytest
from arrays import encode, noise
from batches import contents, records
from image_files import chunk, chunks, filtered_rows, png, png_head, scene
from outcomes import corpus_files, differences, outcomes, values, written
from PIL import Image

DAMAGED_FILES = int(os.environ.get("GPUFILTER_TEST_DAMAGED", "150"))


def left_to_the_cpu(gpu, cpu, files, more=()):
    """Checks that both give the same, and returns the names that the GPU did not decode."""
    inputs = written(cpu.folder, files) + list(more)
    expected, expected_report = outcomes(cpu, "", inputs)
    actual, report = outcomes(gpu, "", inputs)
    assert differences(expected, actual) == []

    def verdicts(lines):
        return {line["input"]: (line["error"], line.get("warning")) for line in lines}

    assert verdicts(report) == verdicts(expected_report)
    return {Path(line["input"]).name for line in report if line["decoder"] != "cuda"} & set(files)


def progressive(image, **options):
    return oracle.saved(image, "JPEG", progressive=True, **options)


def test_progressive_jpeg(gpu_codecs, gpufilter):
    sizes = [(1, 1), (2, 35), (35, 3), (17, 17), (131, 77), (260, 200)]
    files = {
        f"{size}-{sampling}-{quality}": progressive(
            scene(*size), subsampling=sampling, quality=quality
        )
        for size in sizes
        for sampling, quality in [(0, 100), (1, 20), (2, 85)]
    }
    files["grey"] = progressive(noise(133, 77, 1), quality=95)
    files["flat"] = progressive(np.full((1500, 1500, 1), 77, np.uint8))
    more = [
        path for path in corpus_files() if path.parent.name == "jpeg" and path.stat().st_size < 1e5
    ]
    assert left_to_the_cpu(gpu_codecs, gpufilter, files, more) == set()


SCRIPTS = {
    "bands": "0:0-0,0,0; 1:0-0,0,0; 2:0-0,0,0; 0:1-8,0,0; 1:1-63,0,0; 0:9-63,0,0; 2:1-63,0,0;",
    "chroma-together": "0:0-0,0,2; 1,2:0-0,0,1; 0:0-0,2,1; 0,2:0-0,1,0; 1:0-0,1,0; 0:1-63,0,3;"
    "0:1-2,3,2; 0:3-63,3,2; 0:1-63,2,1; 0:1-63,1,0; 1:1-63,0,0; 2:1-63,0,0;",
    "unfinished": "0,1,2:0-0,0,0; 0:1-63,0,1; 1:1-63,0,0; 2:1-63,0,0;",
}


def test_other_progressions(gpu_codecs, gpufilter, tmp_path):
    if not shutil.which("cjpeg"):
        pytest.skip("no cjpeg")

    def made(*options):
        return subprocess.check_output(
            ["cjpeg", *options], input=oracle.saved(scene(99, 75), "PPM")
        )

    files = {"restarts": made("-progressive", "-restart", "1")}
    for name, script in SCRIPTS.items():
        (tmp_path / "script").write_text(script)
        for sampling in ["2x2", "1x2"]:
            files[f"{name}-{sampling}"] = made("-scans", tmp_path / "script", "-sample", sampling)
    assert left_to_the_cpu(gpu_codecs, gpufilter, files) == {
        "restarts",
        "unfinished-2x2",
        "unfinished-1x2",
    }


def png_of_stream(image, stream, piece=1 << 30):
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[image.shape[2]]
    parts = [chunk(b"IDAT", stream[at : at + piece]) for at in range(0, len(stream), piece)]
    return png_head(*image.shape[1::-1], 8, colour_type) + b"".join(parts) + chunk(b"IEND")


def deflated(image, level=6, strategy=zlib.Z_DEFAULT_STRATEGY, window=15):
    packer = zlib.compressobj(level, zlib.DEFLATED, window, 8, strategy)
    return packer.compress(filtered_rows(image, 8)) + packer.flush()


def palette_png(image, **options):
    file = io.BytesIO()
    Image.fromarray(image).quantize(200).save(file, "png", **options)
    return file.getvalue()


def test_png(gpu_codecs, gpufilter):
    files = {
        f"{channels}-{bits}-{size}": png(
            noise(*size, channels, f"u{bits // 8}") // 9, bits, piece=999
        )
        for channels in [1, 2, 3, 4]
        for bits in [8, 16]
        for size in [(1, 1), (37, 5), (6, 300)]
    }
    photo, screen = scene(200, 150), np.tile(noise(23, 9, 4).repeat(4, 1), (30, 3, 1))
    for name, image in [("photo", photo), ("screen", screen)]:
        for level in [0, 1, 9]:
            files[f"{name}-{level}"] = png_of_stream(image, deflated(image, level), 8192)
        for strategy in [zlib.Z_FIXED, zlib.Z_HUFFMAN_ONLY, zlib.Z_RLE]:
            files[f"{name}-by-{strategy}"] = png_of_stream(image, deflated(image, 6, strategy, 9))
        files[f"{name}-ours"] = gpufilter("-F", "png", stdin=encode(image)).stdout
        files[f"{name}-pillow"] = oracle.saved(image, "png")
    files["palette"] = palette_png(photo)
    files["palette-alpha"] = palette_png(photo, transparency=bytes(range(99)))
    files["interlaced"] = png(photo, interlaced=True)
    more = [
        path for path in corpus_files() if path.name.startswith(("bas", "f", "oi", "z", "kodim23"))
    ]
    assert left_to_the_cpu(gpu_codecs, gpufilter, files, more) == {"interlaced"}


def spoiled(data, first, random):
    data = bytearray(data)
    for _ in range(random.integers(1, 3)):
        at = random.integers(first, len(data))
        way = random.integers(4)
        if way == 0:
            del data[at : at + random.integers(1, 9)]
        else:
            data[at] ^= 1 << random.integers(8) if way < 3 else random.integers(1, 256)
    return bytes(data)


def spoiled_png(file, random):
    """Mostly with right checksums, so that the damage gets past them."""
    if random.integers(8) == 0:
        return spoiled(file, 33, random)
    parts = chunks(file)
    stream = b"".join(data for kind, data in parts if kind == b"IDAT")
    if random.integers(4) == 0:
        stream = zlib.compress(spoiled(zlib.decompress(stream), 0, random))
    else:
        stream = spoiled(stream, 0, random)
        try:
            content = zlib.decompressobj(-15).decompress(stream[2:])
            stream = stream[:-4] + zlib.adler32(content).to_bytes(4, "big")
        except zlib.error:
            pass
    head = b"".join(chunk(*part) for part in parts if part[0] not in {b"IDAT", b"IEND"})
    return file[:8] + head + chunk(b"IDAT", stream) + chunk(b"IEND")


@pytest.mark.parametrize("kind", ["baseline", "progressive", "png"])
def test_damaged_files_get_the_verdict_of_the_cpu(gpu_codecs, gpufilter, kind):
    random = np.random.default_rng(len(kind))
    images = [scene(20 + 3 * n, 50 - n, [3, 3, 1][n % 3], seed=n) for n in range(24)]
    if kind == "png":
        sound = [
            png_of_stream(image, deflated(image, n % 10, n % 5)) for n, image in enumerate(images)
        ]
        sound += [palette_png(images[0]), png(noise(9, 9, 4, np.uint16), 16)]
        files = [spoiled_png(sound[n % len(sound)], random) for n in range(DAMAGED_FILES)]
    else:
        options = {"progressive": kind == "progressive"}
        sound = [
            oracle.saved(
                image, "JPEG", quality=99 - 4 * n, subsampling=n % 2 * (n % 3 < 2) * 2, **options
            )
            for n, image in enumerate(images)
        ]
        files = [spoiled(sound[n % len(sound)], 175, random) for n in range(DAMAGED_FILES)]
    for first in range(0, DAMAGED_FILES, 2500):
        part = {str(n): data for n, data in enumerate(files[first : first + 2500])}
        assert 0 < len(left_to_the_cpu(gpu_codecs, gpufilter, part)) < len(part)


def encoded_on_the_gpu(gpu, cpu, images, options):
    """Checks that both write the same, and returns the names that the GPU encoded."""
    inputs = written(cpu.folder, {name: encode(image) for name, image in images.items()})
    cpu(*options.split(), "-t", "cpu", *inputs)
    gpu(*options.split(), "-t", "gpu", "--report", "report", *inputs)
    assert differences(contents(cpu.folder / "cpu"), contents(cpu.folder / "gpu")) == []
    report = records(cpu.folder / "report")
    assert values(report, "device") == {"gpu:0"}
    return {Path(line["input"]).name for line in report if line.get("encoder") == "cuda"}


def test_png_is_encoded_unless_a_search_might_pay(gpu_codecs, gpufilter):
    photos = {f"{n}": scene(70 + n, 63, n) for n in [1, 2, 3, 4]}
    photos |= {
        "deep": scene(99, 50).astype(np.uint16) * 200 + noise(99, 50),
        "noise": noise(90, 90),
    }
    photos["pieces"] = scene(601, 333)
    photos["cut-out"] = np.pad(scene(150, 130), [(9, 20), (77, 130), (0, 0)], constant_values=255)
    others = {"tiny": scene(5, 5), "blank": np.zeros((99, 99, 3), np.uint8)}
    others["tiles"] = np.tile(noise(20, 20), (9, 9, 1))
    assert encoded_on_the_gpu(gpu_codecs, gpufilter, photos | others, "-F png") == set(photos)


def test_smooth_photos_get_their_second_try_on_the_gpu(gpu_codecs, gpufilter):
    def sky(width, height, channels):
        coarse = noise(width // 30, height // 30, channels) // 12 + 90
        file = io.BytesIO()
        oracle.to_pillow(coarse).resize((width, height), Image.BICUBIC).convert("RGB").save(
            file, "jpeg"
        )
        return np.array(Image.open(file).convert("RGBA"[:channels]))

    images = {"small": sky(181, 150, 3), "pieces": sky(603, 331, 3), "alpha": sky(300, 201, 4)}
    assert encoded_on_the_gpu(gpu_codecs, gpufilter, images, "-F png") == set(images)
    for name, image in images.items():
        ours, theirs = gpufilter.folder / "gpu" / f"{name}.png", io.BytesIO()
        oracle.to_pillow(image).save(theirs, "png")
        assert np.array_equal(Image.open(ours), image)
        assert ours.stat().st_size < 1.15 * theirs.tell()


def test_long_runs_of_ends_and_of_corrections(gpu_codecs, gpufilter):
    wave = np.cos((2 * np.arange(8) + 1) * np.pi / 16)
    ramps = np.tile(128 + 50 * wave + 45 * wave[:, None], (40, 40)).astype(np.uint8)[..., None]
    images = {"flat": np.full((1500, 1500, 1), 9, np.uint8), "ramps": ramps}
    assert encoded_on_the_gpu(gpu_codecs, gpufilter, images, "-F jpeg --progressive") == set(images)


@pytest.mark.parametrize("limit", ["9k", "30k", "1M"])
def test_the_gpu_finds_the_quality_that_fits(gpu_codecs, gpufilter, limit):
    images = {"low": scene(200, 99), "sampled": scene(301, 290), "grey": scene(290, 301, 1)}
    options = f"-F jpeg -q 93 --max-bytes {limit}"
    assert encoded_on_the_gpu(gpu_codecs, gpufilter, images, options) == set(images)
    for line in records(gpufilter.folder / "report"):
        assert line["bytes"] == (gpufilter.folder / line["output"]).stat().st_size
