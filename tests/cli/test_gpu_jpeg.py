"""JPEG on the GPU: libjpeg-turbo's pixels and verdicts, and its very bytes."""

import json
from pathlib import Path

import numpy as np
import oracle
import pytest
from arrays import assert_equal, filtered_all, flat, noise
from outcomes import corpus_files, differences, outcomes, values, written
from sampled_jpeg import sampled_jpeg

ON = {"GPUFILTER_GPU_JPEG": "on"}

SAMPLINGS = {
    "444": [(1, 1), (1, 1), (1, 1)],
    "420": [(2, 2), (1, 1), (1, 1)],
    "422": [(2, 1), (1, 1), (1, 1)],
    "440": [(1, 2), (1, 1), (1, 1)],
    "411": [(4, 1), (1, 1), (1, 1)],
    "uneven-chroma": [(2, 2), (2, 1), (1, 2)],
    "small-luma": [(1, 1), (2, 2), (2, 2)],
}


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
    "options", ["", "-r 100x75,31%", "-r 224x224 -m cover -i bilinear -g 2 --channels gray"]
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
    actual, report = outcomes(gpu, options, inputs, ON)
    ordinary = ("444", "420", "422", "440", "large", "grey", "turned", "progressive")
    for name in files:
        own = [line for line in report if Path(line["input"]).name == name]
        assert (values(own, "decoder") == {"cuda"}) == name.startswith(ordinary), name
    assert len(expected) >= len(files)
    assert differences(expected, actual) == []


def test_jpeg_files_cut_short_fail_alone(gpu_codecs, gpufilter, tmp_path):
    files = {}
    for number in range(24):
        data = oracle.saved(noise(320 + number, 240), "JPEG", subsampling=number % 3)
        files[f"good-{number}"] = data
        cut = data[: len(data) * (number + 2) // 26]
        files[f"cut-{number}"] = cut + b"\xff\xd9" * (number % 2)
    inputs = written(tmp_path, files)
    expected, _ = outcomes(gpufilter, "-r 50%", inputs)
    actual, report = outcomes(gpu_codecs, "-r 50%", inputs, ON)
    assert values(report, "decoder") == {"cuda"}
    assert [name[:4] for name in expected] == ["good"] * 24
    assert differences(expected, actual) == []


@pytest.mark.parametrize("spelling", ["on", "engines"])
def test_the_decoder_takes_every_ordinary_file(gpu, gpufilter, tmp_path, spelling):
    cv2 = pytest.importorskip("cv2")
    files = {"flat": oracle.saved(flat(640, 480, (9, 99, 199)), "JPEG")}
    for quality in (5, 50, 92, 100):
        for subsampling in (0, 1, 2):
            image = noise(600 + quality, 333)
            files[f"q{quality}-{subsampling}"] = oracle.saved(
                image, "JPEG", quality=quality, subsampling=subsampling, optimize=quality < 90
            )
    for interval in (1, 7, 500):
        restarts = [cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
        files[f"restarts-{interval}"] = cv2.imencode(".jpg", noise(801, 603), restarts)[1].tobytes()
    inputs = written(tmp_path, files)
    expected, _ = outcomes(gpufilter, "", inputs)
    actual, report = outcomes(gpu, "", inputs, {"GPUFILTER_GPU_JPEG": spelling})
    assert values(report, "decoder") == {"cuda"}
    assert len(expected) == len(files)
    assert differences(expected, actual) == []


def test_large_scans_are_decoded_alone_and_in_groups(gpu, gpufilter, tmp_path):
    """Each spans many thread blocks, with and without restarts. Flat areas synchronise slowly."""
    cv2 = pytest.importorskip("cv2")
    image = red_and_blue(2500, 1900)
    image[:600] = 255
    files = {}
    for interval in (0, 1, 157, 9000):
        restarts = [cv2.IMWRITE_JPEG_RST_INTERVAL, interval]
        files[f"restarts-{interval}"] = cv2.imencode(".jpg", image, restarts)[1].tobytes()
    files |= {f"copy-{n}": files[name] for n, name in enumerate(list(files) * 5)}
    inputs = written(tmp_path, files)
    for some in (inputs[:1], inputs[3:4], inputs):
        expected, _ = outcomes(gpufilter, "-r 50%", some)
        actual, report = outcomes(gpu, "-j1 -r 50%", some, ON)
        assert values(report, "decoder") == {"cuda"}
        assert len(expected) == len(some)
        assert differences(expected, actual) == []


def test_damaged_data_gets_the_verdict_and_the_pixels_of_the_cpu(gpu_codecs, gpufilter, tmp_path):
    random = np.random.default_rng(6)
    files = {}
    for number in range(400):
        image = red_and_blue(97, 65) if number % 2 else noise(97, 65)
        data = bytearray(
            oracle.saved(image, "JPEG", subsampling=number % 3, quality=5 + number % 96)
        )
        at = random.integers(data.index(b"\xff\xda") + 14, len(data) - 2)
        data[at : at + number % 3] = random.integers(0, 255, number // 3 % 3, np.uint8).tobytes()
        files[f"{number}"] = data
    inputs = written(tmp_path, files)
    expected, _ = outcomes(gpufilter, "", inputs)
    actual, report = outcomes(gpu_codecs, "", inputs, ON)
    assert 0 < len(expected) < len(files)
    assert "cuda" in values(report, "decoder")
    assert differences(expected, actual) == []


@pytest.mark.parametrize(
    "options",
    [
        "",
        "-q 1",
        "-q 100",
        "-q 93 --subsampling 422",
        "-q 40 --subsampling 444 --metadata all",
        "--optimize",
        "--optimize -q 97 --subsampling 422",
        "--progressive",
        "--progressive -q 98",
        "--progressive -q 3 --subsampling 422",
    ],
)
def test_jpeg_encoded_on_the_gpu(gpu_codecs, gpufilter, tmp_path, options):
    gpu = gpu_codecs
    sizes = [(width, 37 - width) for width in range(1, 37)] + [(16, 16), (301, 267), (3, 2000)]
    images = [red_and_blue(*size) for size in sizes] + [noise(*size, 1) for size in sizes[::5]]
    extremes = np.where(noise(203, 107) < 128, 0, 255).astype(np.uint8)
    images += [noise(320, 240), extremes, extremes[:40, :40].repeat(8, 0).repeat(8, 1)]
    files = {f"{i}.ppm": oracle.saved(image, "PPM") for i, image in enumerate(images)}
    files |= {f"j{i}.jpg": oracle.saved(image, "JPEG") for i, image in enumerate(images[::4])}
    inputs = written(tmp_path, files) + [path for path in corpus_files() if "kodim23" in path.name]
    gpufilter(*options.split(), "-F", "jpeg", "-t", "cpu", *inputs)
    gpu(*options.split(), "-F", "jpeg", "-t", "gpu", "-j3", "--report", "report", *inputs, env=ON)
    report = [json.loads(line) for line in (tmp_path / "report").read_text().splitlines()]
    # Only noise whose scan takes over a byte for each sample is left to libjpeg-turbo.
    left = [line for line in report if line.get("encoder") != "cuda"]
    assert len(left) < len(inputs) / 2
    for line in left:
        assert (tmp_path / line["output"]).stat().st_size > line["width"] * line["height"], line
    expected, actual = (
        {path.name: path.read_bytes() for path in (tmp_path / device).iterdir()}
        for device in ("cpu", "gpu")
    )
    assert len(expected) == len(inputs)
    assert differences(expected, actual) == []
