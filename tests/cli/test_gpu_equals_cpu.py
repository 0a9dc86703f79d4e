"""The GPU writes the CPU's files. Starting it is slow, so each process gets many images."""

import os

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


def test_an_image_larger_than_the_free_memory_goes_in_bands(gpu, gpufilter, tmp_path):
    """As floats with alpha it takes 1 GiB, and a blur needs three of it."""
    if not os.environ.get("GPUFILTER_TEST_FULL_GPU"):
        pytest.skip("GPUFILTER_TEST_FULL_GPU is not set; this fills the GPU's memory")
    torch = pytest.importorskip("torch")
    inputs = written(tmp_path, {"large": encode(noise(8192, 8192, 4))})
    expected, _ = outcomes(gpufilter, "--linear -g 3", inputs)
    ballast = torch.empty(torch.cuda.mem_get_info()[0] - (3 << 29), dtype=torch.uint8, device=0)
    try:
        actual, _ = outcomes(gpu, "--linear -g 3", inputs)
    finally:
        del ballast
        torch.cuda.empty_cache()
    assert len(expected) == 1
    assert actual == expected
