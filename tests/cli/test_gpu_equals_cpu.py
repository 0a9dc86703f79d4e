"""The GPU writes the CPU's files. Starting it is slow, so each process gets many images."""

import os
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import oracle
import pytest
from arrays import encode, noise
from outcomes import corpus_files, differences, outcomes, values, written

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
    "--median 3 --median 5 --border mirror",
    "-c 700x700 --median 7 --median 21 --border zero",
    "--erode 3 --dilate 101x15 --erode disk:9 --border wrap",
    "--bilateral 2,30 --border reflect",
    "-c 3000x3000 --rotate 7 --straighten -100",
    "-c 3000x3000 --rotate -33 -i bilinear --background #ff880080",
    "--levels 5%,90%,1.3 --invert --threshold 40%",
    "--margin 9 --trim -b 3 --normalize=1% -c 4:3",
]

VARIANTS = {
    "default": {},
    "plain kernels": {"GPUFILTER_GPU_KERNELS": "plain"},
    "bands": {"GPUFILTER_GPU_MEMORY": "8"},
}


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


@pytest.mark.parametrize(
    "options",
    [
        "--rotate 44 --background #ff8800",
        "--straighten -33 -i bilinear",
        "--rotate 130 -i nearest",
        "-r 61% -g 1 --border wrap",
        "--flip v -r 40x2 -g 1",
    ],
)
def test_bands_fit_a_device_that_is_smaller_than_the_image(
    gpu_codecs, gpufilter, tmp_path, options
):
    """At a steep angle or in a deep shrink, one output row reads more than the device holds."""
    inputs = written(tmp_path, {"large": encode(noise(1301, 1203, 3, np.uint16))})
    expected, _ = outcomes(gpufilter, options, inputs)
    assert len(expected) == 1
    small = {"GPUFILTER_GPU_MEMORY": "2", "GPUFILTER_TEST_EMULATED_MIB": "3"}
    actual, report = outcomes(gpu_codecs, options, inputs, small)
    assert actual == expected, values(report, "error", "failed")
    assert all(device.startswith("gpu") for device in values(report, "device"))


def test_the_largest_kernels_take_several_launches(gpu, gpufilter, tmp_path):
    weights = np.random.default_rng(1).integers(0, 9, (255, 255))
    np.savetxt(tmp_path / "kernel.txt", weights, "%d")
    inputs = written(tmp_path, {"large": encode(noise(2500, 2000, 1, np.uint16))})
    expected, _ = outcomes(gpufilter, "-K kernel.txt -b 4001", inputs)
    assert len(expected) == 1
    assert outcomes(gpu, "-K kernel.txt -b 4001", inputs)[0] == expected


@pytest.fixture
def leave_free():
    """Takes all the GPU's memory but so many MiB, of which CUDA itself needs up to 600."""
    if not os.environ.get("GPUFILTER_TEST_FULL_GPU"):
        pytest.skip("GPUFILTER_TEST_FULL_GPU is not set; this fills the GPU's memory")
    torch = pytest.importorskip("torch")
    ballast = []

    def take(mebibytes):
        size = torch.cuda.mem_get_info()[0] - (mebibytes << 20)
        ballast.append(torch.empty(max(size, 0), dtype=torch.uint8, device=0))

    yield take
    ballast.clear()
    torch.cuda.empty_cache()


def test_an_image_larger_than_the_free_memory_goes_in_bands(gpu, gpufilter, tmp_path, leave_free):
    """As floats with alpha it takes 1 GiB, and a blur needs three of it."""
    inputs = written(tmp_path, {"large": encode(noise(8192, 8192, 4))})
    expected, _ = outcomes(gpufilter, "--linear -g 3", inputs)
    leave_free(1536)
    assert len(expected) == 1
    assert outcomes(gpu, "--linear -g 3", inputs)[0] == expected


@pytest.mark.parametrize(("before", "during"), [(2048, 2048), (1024, 1024), (8192, 64)])
def test_files_wait_for_memory(gpu, gpufilter, tmp_path, leave_free, before, during):
    """All workers together would need several times what is free, which may shrink meanwhile."""
    photo = oracle.saved(noise(500, 375).repeat(8, 0).repeat(8, 1), "JPEG")
    files = {"0.jpg": photo, "0.ppm": encode(noise(6000, 5000, 3, np.uint16))}
    originals = written(tmp_path, files)
    inputs = [tmp_path / f"copy{number}" for number in range(300)]
    for number, path in enumerate(inputs):
        os.link(originals[number % 50 == 49], path)
    options = "-j32 --linear -r 128x128"
    expected, _ = outcomes(gpufilter, options, [inputs[0], inputs[49]])
    leave_free(before)
    with ThreadPoolExecutor() as pool:
        run = pool.submit(outcomes, gpu, options, inputs, {"GPUFILTER_GPU_JPEG": "on"})
        while not (run.done() or list(tmp_path.glob("out/copy*"))):
            time.sleep(0.001)
        if during < before:
            leave_free(during)
        actual, report = run.result()
    assert len(actual) == len(inputs), values(report, "error", "failed")
    assert set(actual.values()) == set(expected.values())
