"""--fast: close to the default, and the same where it must not scale while decoding."""

import numpy as np
import oracle
import pytest
from arrays import assert_equal, filtered, noise, resized_to_all, size_of


def psnr(first, second):
    assert first.shape == second.shape
    error = np.mean((first.astype(float) - second) ** 2)
    return 10 * np.log10(255**2 / error) if error else np.inf


def textured_jpeg(**options):
    """Its sides leave a sliver of a pixel over at each scale, which shifts a careless resize."""
    return oracle.saved(
        oracle.pillow_resize(noise(25, 17), (1001, 657)), "JPEG", quality=95, **options
    )


@pytest.mark.parametrize("tag", range(1, 9))
def test_scaled_decoding_keeps_the_extent(gpufilter, tag):
    data = textured_jpeg(exif=oracle.exif_orientation(tag), subsampling=0)
    sizes = [(160, 160), (80, 75), (40, 40)]
    exact = resized_to_all(gpufilter, data, sizes)
    for size, expected in zip(sizes, exact, strict=True):
        (result,) = resized_to_all(gpufilter, data, [size], "--fast")
        assert 40 <= psnr(result, expected) < np.inf, size


@pytest.mark.parametrize(
    "options",
    [
        "-r 60x60 -m cover --gravity east",
        "-r 60x60 -m pad",
        "-r 7%",
        "-c 500x400+101+53 -r 50x",
        "--rotate 90 -r 50x",
        "-g 9 -r 60x",
        "-r 60x -s 1",
    ],
)
def test_other_steps_see_the_same_picture(gpufilter, options):
    data = textured_jpeg(subsampling=0)
    assert (
        psnr(filtered(gpufilter, data, f"--fast {options}"), filtered(gpufilter, data, options))
        >= 40
    )


@pytest.mark.parametrize(
    "options",
    [
        "-r 50x -i nearest",
        "-r 50x --linear",
        "-r 50x --compat opencv",
        "-r 50x --compat torchvision",
        "-r 260x",
        "-r 50x400",
        "-g 1",
    ],
)
def test_no_scaled_decoding(gpufilter, options):
    data = textured_jpeg()
    assert_equal(filtered(gpufilter, data, f"--fast {options}"), filtered(gpufilter, data, options))


def test_the_largest_size_of_a_list_bounds_the_scaling(gpufilter):
    data = textured_jpeg()
    small, large = resized_to_all(gpufilter, data, [(50, 30), (600, 400)], "--fast")
    assert size_of(small) == (50, 30)
    assert_equal(large, oracle.pillow_resize(oracle.decoded(data), (600, 400)))


@pytest.mark.parametrize("side", [1024, 200])
def test_photos_stay_within_40_db(gpufilter, corpus, side):
    photos = sorted((corpus / "photos").glob("*.jpg"))
    assert photos
    for photo in photos:
        data, options = photo.read_bytes(), f"-r {side}x{side} -m fit"
        fast = filtered(gpufilter, data, f"--fast {options}")
        assert psnr(fast, filtered(gpufilter, data, options)) >= 40, photo.name
