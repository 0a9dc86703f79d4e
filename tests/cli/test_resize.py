"""The pixels of a resize, against Pillow and float64."""

import numpy as np
import oracle
import pytest
from arrays import (
    assert_close,
    assert_equal,
    filtered,
    filtered_all,
    flat,
    grey,
    load,
    noise,
    resized_to_all,
    size_of,
)
from PIL import Image

SIZES = [(1, 1), (1, 90), (200, 1), (131, 40), (50, 97), (131, 97), (33, 25), (262, 194), (401, 13)]


@pytest.mark.parametrize("interp", oracle.PILLOW_FILTERS)
@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("extreme", [False, True], ids=["noise", "black-and-white"])
def test_equals_pillow(gpufilter, interp, channels, extreme):
    image = noise(131, 97, channels)
    if extreme:
        image = (image >> 7) * np.uint8(255)
    results = resized_to_all(gpufilter, image, SIZES, f"-i {interp}")
    for size, result in zip(SIZES, results, strict=True):
        assert_equal(result, oracle.pillow_resize(image, size, interp), size)


@pytest.mark.parametrize("interp", oracle.PILLOW_FILTERS)
def test_extreme_shapes_equal_pillow(gpufilter, interp):
    images = [noise(*size) for size in [(1, 1), (2, 3), (70001, 2), (2, 70001), (1999, 1201)]]
    results = filtered_all(gpufilter, images, f"-r 37x29 -i {interp}")
    for image, result in zip(images, results, strict=True):
        assert_equal(result, oracle.pillow_resize(image, (37, 29), interp), size_of(image))


@pytest.mark.parametrize("interp", oracle.PILLOW_FILTERS)
def test_no_stripes_at_any_size(each_device, interp):
    image = noise(200, 200)
    sizes = [(side, side) for side in range(1, 401)]
    results = resized_to_all(each_device, image, sizes, f"-i {interp}")
    for size, result in zip(sizes, results, strict=True):
        assert np.array_equal(result, oracle.pillow_resize(image, size, interp)), size


@pytest.mark.parametrize("name", ["kodim23.png", "Canon_EOS_450D.jpg"])
def test_photos_equal_pillow_with_lanczos_by_default(gpufilter, corpus, name):
    data = (corpus / "photos" / name).read_bytes()
    result = filtered(gpufilter, data, "--no-orient -r 300x400")
    assert_equal(result, oracle.pillow_resize(oracle.decoded(data), (300, 400)))


@pytest.mark.parametrize("interp", oracle.RESAMPLERS)
@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_images_are_not_rounded_between_the_axes(gpufilter, interp, dtype):
    image = noise(131, 97, 3, dtype)
    results = resized_to_all(gpufilter, image, SIZES, f"-i {interp}")
    for size, result in zip(SIZES, results, strict=True):
        assert result.dtype == dtype
        tolerance = 0.6 if dtype == np.uint16 else None
        assert_close(result, oracle.resize(image, size, interp), size, tolerance)


def test_a_long_16_bit_sum_does_not_drift(gpufilter):
    image = noise(100_000, 2, 1, np.uint16) | np.uint16(0xFF00)
    assert_close(filtered(gpufilter, image, "-r 3x1"), oracle.resize(image, (3, 1)))


@pytest.mark.parametrize(("channels", "dtype"), [(4, np.uint8), (2, np.uint16), (3, np.float32)])
def test_nearest_picks_the_same_pixels_at_any_depth(gpufilter, channels, dtype):
    image = noise(131, 97, channels, dtype)
    if dtype != np.float32:
        image[..., -1] |= 1
    places = Image.fromarray(np.arange(131 * 97, dtype=np.int32).reshape(97, 131))
    picked = np.asarray(places.resize((50, 140), Image.NEAREST))
    result = filtered(gpufilter, image, "-r 50x140 -i nearest")
    assert_equal(result, image.reshape(-1, channels)[picked])


def test_no_half_pixel_shift(each_device):
    result = filtered(each_device, grey([[0, 64, 128, 192]]), "-r 8x1 -i bilinear")
    assert result.ravel().tolist() == [0, 16, 48, 80, 112, 144, 176, 192]


def test_no_aliasing(each_device):
    result = filtered(each_device, grey([[0, 255] * 450] * 9), "-r 100x1")
    assert set(result.ravel()[3:-3].tolist()) <= {127, 128}


def test_the_last_rows_of_a_huge_image_arrive(each_device):
    side, marked = 30_000, 30
    header = f"P6\n{side} {side}\n255\n".encode()
    with open(each_device.folder / "sparse.ppm", "wb") as file:
        file.write(header)
        file.seek(len(header) + (side - marked) * side * 3)
        file.write(flat(side, marked, (250, 100, 7)).tobytes())
    each_device("-r", "1000x1000", "-i", "box", "sparse.ppm", "out.npy", timeout=900)
    (each_device.folder / "sparse.ppm").unlink()
    expected = np.vstack([flat(1000, 999, (0, 0, 0)), flat(1000, 1, (250, 100, 7))])
    assert_equal(load(each_device.folder / "out.npy"), expected)
