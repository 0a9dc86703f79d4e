"""The GPU writes the CPU's files. Starting it is slow, so each process gets many images."""

import hashlib
import json
import os
import re
import shutil
from pathlib import Path

import numpy as np
import oracle
import pytest
from arrays import assert_equal, encode, filtered_all, flat, noise
from sampled_jpeg import sampled_jpeg

FAMILIES = [
    "-r 300x400,37%,25%,1x1",
    "-r 150% -i bicubic",
    "-r 25%,97x61 -i box",
    "-r 224x224,901x77 --compat opencv",
    "-r 333x333 -m pad -i nearest --background #ff880080",
    "--rotate 90 -c 400x700 --flip h",
    "-g 1",
    "-g 8 --border reflect",
    "-g 50 --border wrap",
    "-b 4 -b 101 --border zero",
    "-s 2,1.5 --border mirror",
    "-k emboss -k sobel",
    "-k 1,0,3,1;2,5,1,0 -k laplacian --abs --bias 9 --border wrap",
    f"-k {oracle.kernel_text(np.random.default_rng(0).integers(-3, 9, (15, 15)))}",
    "--linear -r 41% -g 1.5",
    "--depth float -r 60% -k sharpen --channels rgba",
    "--depth 8 -b 3 --channels gray",
]

VARIANTS = {
    "default": {},
    "plain kernels": {"GPUFILTER_GPU_KERNELS": "plain"},
    "bands": {"GPUFILTER_GPU_MEMORY": "8"},
}

HARDWARE_JPEG = {"GPUFILTER_GPU_JPEG": "on"}

SAMPLINGS = {
    "444": [(1, 1), (1, 1), (1, 1)],
    "420": [(2, 2), (1, 1), (1, 1)],
    "422": [(2, 1), (1, 1), (1, 1)],
    "440": [(1, 2), (1, 1), (1, 1)],
    "411": [(4, 1), (1, 1), (1, 1)],
    "uneven-chroma": [(2, 2), (2, 1), (1, 2)],
    "small-luma": [(1, 1), (2, 2), (2, 2)],
}


def written(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def corpus_files():
    """Only one of the large photos, to keep the outputs small."""
    if not os.environ.get("GPUFILTER_CORPUS"):
        return []
    patterns = ["pngsuite/[!x]*.png", "jpeg/*", "orientation/*", "photos/*.png", "photos/*450D.jpg"]
    folder = Path(os.environ["GPUFILTER_CORPUS"]).resolve()
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


@pytest.fixture(scope="module")
def pictures(tmp_path_factory):
    """Generated images of every layout, and the corpus too where there is one."""
    images = [noise(1, 1), noise(2001, 1501), noise(70001, 2), noise(2, 70001, 1)]
    images += [noise(1031, 900, c, dtype) for c in (1, 2, 3, 4) for dtype in (np.uint8, np.uint16)]
    images += [noise(517, 700, c, np.float32) for c in (1, 3)]
    images[-1][9, 9] = (np.nan, np.inf, 1e-40)
    files = {f"noise-{number}": encode(image) for number, image in enumerate(images)}
    for tag in range(2, 9):
        exif = oracle.exif_orientation(tag)
        files[f"tag-{tag}"] = oracle.saved(noise(403, 301), "JPEG", exif=exif)
    return written(tmp_path_factory.mktemp("pictures"), files) + corpus_files()


def outcomes(program, options, inputs, env=None):
    """The digest of each output by name, and the report. One input is bad, so the status is 1."""
    (program.folder / "bad").write_bytes(b"no image")
    template = "out/{stem}-{w}x{h}-{size}.npy" if "-r" in options.split() else "out/{stem}.npy"
    arguments = [*options.split(), "--report", "report", "-o", template, "bad", *inputs]
    program(*arguments, status=1, env=env, timeout=600)
    folder = program.folder / "out"
    digests = {path.name: hashlib.sha1(path.read_bytes()).digest() for path in folder.iterdir()}
    shutil.rmtree(folder)
    report = map(json.loads, (program.folder / "report").read_text().splitlines())
    return digests, list(report)


def differences(expected, actual):
    return sorted({name for name, _ in expected.items() ^ actual.items()})


def values(report, key, status="ok"):
    return {line[key] for line in report if line["status"] == status}


@pytest.mark.parametrize("options", FAMILIES, ids=lambda options: options[:40])
def test_each_family_of_kernels(gpu, gpufilter, pictures, options):
    expected, _ = outcomes(gpufilter, options, pictures)
    assert len(expected) >= 0.95 * len(pictures)
    faults = {}
    for variant, env in VARIANTS.items():
        actual, report = outcomes(gpu, options, pictures, env)
        assert all(device.startswith("gpu") for device in values(report, "device"))
        errors = values(report, "error", "failed")
        if names := differences(expected, actual):
            faults[variant] = (len(names), names[:12], errors)
    assert not faults, str(faults)


def red_and_blue(width, height):
    image = flat(width, height, (240, 0, 0)) + noise(width, height) // np.uint8(16)
    image[:, width // 2 :] = image[:, width // 2 :, ::-1].copy()
    image[height // 2 :] = image[height // 2 :, :, ::-1].copy()
    return image


@pytest.fixture(scope="module")
def sampled_files():
    sizes = [
        (1, 1),
        (2, 2),
        (1, 35),
        (2, 35),
        (3, 35),
        (4, 35),
        (5, 3),
        (35, 1),
        (64, 64),
        (131, 77),
    ]
    return {
        f"{name}-{width}x{height}": sampled_jpeg(red_and_blue(width, height), sampling)
        for name, sampling in SAMPLINGS.items()
        for width, height in sizes
    }


def test_any_sampling_is_read_as_libjpeg_reads_it(gpufilter, sampled_files):
    results = filtered_all(gpufilter, list(sampled_files.values()))
    for (name, data), result in zip(sampled_files.items(), results, strict=True):
        assert_equal(result, oracle.decoded(data), name)


@pytest.mark.parametrize(
    "options", ["", "-r 100x75,31%", "-r 224x224 -m cover -i bilinear", "-g 2 --channels gray"]
)
def test_jpeg_decoded_on_the_gpu(gpu, gpufilter, tmp_path, sampled_files, options):
    files = dict(sampled_files)
    for subsampling in (0, 1, 2):
        image = red_and_blue(1001, 667)
        files[f"large-{subsampling}"] = oracle.saved(image, "JPEG", subsampling=subsampling)
    files["grey"] = oracle.saved(noise(333, 77, 1), "JPEG")
    files["progressive"] = oracle.saved(noise(333, 77), "JPEG", progressive=True)
    files["turned"] = oracle.saved(noise(333, 77), "JPEG", exif=oracle.exif_orientation(6))
    inputs = written(tmp_path, files) + [path for path in corpus_files() if path.suffix != ".png"]
    expected, _ = outcomes(gpufilter, options, inputs)
    actual, _ = outcomes(gpu, options, inputs, HARDWARE_JPEG)
    assert len(expected) >= len(files)
    assert differences(expected, actual) == []


def test_jpeg_files_cut_short_fail_alone(gpu, gpufilter, tmp_path):
    files = {}
    for number in range(24):
        data = oracle.saved(noise(320 + number, 240), "JPEG", subsampling=number % 3)
        files[f"good-{number}"] = data
        cut = data[: len(data) * (number + 2) // 26]
        files[f"cut-{number}"] = cut + b"\xff\xd9" * (number % 2)
    inputs = written(tmp_path, files)
    expected, _ = outcomes(gpufilter, "-r 50%", inputs)
    actual, _ = outcomes(gpu, "-r 50%", inputs, HARDWARE_JPEG)
    assert [name[:4] for name in expected] == ["good"] * 24
    assert differences(expected, actual) == []


def test_the_jpeg_engines_really_run(gpu, tmp_path):
    if not re.search(rb"^gpu:0 .* [1-9]\d* JPEG engine", gpu("--list-devices").stdout, re.M):
        pytest.skip("no JPEG engines")
    files = {f"{number}": oracle.saved(noise(640 + number, 480), "JPEG") for number in range(8)}
    _, report = outcomes(gpu, "-r 50%", written(tmp_path, files), HARDWARE_JPEG)
    (decoder,) = values(report, "decoder")
    assert "nvjpeg" in decoder.lower()
