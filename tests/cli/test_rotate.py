"""Rotation by any angle, against float64, SciPy and Pillow."""

import math

import numpy as np
import oracle
import pytest
from arrays import (
    assert_close,
    assert_equal,
    filtered,
    filtered_all,
    flat,
    layouts,
    noise,
    size_of,
    white_of,
)
from image_files import scene
from PIL import Image
from scipy import ndimage


def positions(image, degrees, size):
    """Where the centre of each output pixel lies in the input, as rows and columns."""
    y, x = np.mgrid[: size[1], : size[0]].astype(float)
    y, x = y - (size[1] - 1) / 2, x - (size[0] - 1) / 2
    cos, sin = math.cos(math.radians(degrees)), math.sin(math.radians(degrees))
    return (
        y * cos - x * sin + (image.shape[0] - 1) / 2,
        x * cos + y * sin + (image.shape[1] - 1) / 2,
    )


def canvas(image, degrees):
    cos, sin = abs(math.cos(math.radians(degrees))), abs(math.sin(math.radians(degrees)))
    width, height = size_of(image)
    return math.ceil(width * cos + height * sin), math.ceil(width * sin + height * cos)


def sampled(image, rows, columns, interp, fill):
    padded = np.pad(image.astype(float), [(1, 1), (1, 1), (0, 0)], constant_values=fill)
    radius, weight = oracle.RESAMPLERS[interp]
    result = 0
    for dy in range(1 - radius, radius + 1):
        for dx in range(1 - radius, radius + 1):
            y, x = np.floor(rows).astype(int) + dy, np.floor(columns).astype(int) + dx
            tap = padded[np.clip(y, -1, image.shape[0]) + 1, np.clip(x, -1, image.shape[1]) + 1]
            result = result + tap * (weight(y - rows) * weight(x - columns))[..., None]
    return result


@pytest.mark.parametrize(
    ("degrees", "option", "interp"),
    [(7, "lanczos", "bicubic"), (-130.5, "bicubic", "bicubic"), (405, "box", "bilinear")],
)
def test_rotation_is_within_one_of_float64(each_device, degrees, option, interp):
    images = [*layouts(61, 37), noise(1, 1)]
    results = filtered_all(each_device, images, f"--rotate {degrees} -i {option}")
    for image, result in zip(images, results, strict=True):
        at = positions(image, degrees, canvas(image, degrees))
        white = white_of(image.dtype)
        if image.shape[2] % 2:
            assert_close(result, sampled(image, *at, interp, white), (image.shape, image.dtype))
            continue
        exact = oracle.weighted(lambda plane, at=at: sampled(plane, *at, interp, 0), image)
        visible = exact[..., -1] > 0.1 * white
        assert_close(result[..., -1], exact[..., -1])
        assert_close(result[visible], exact[visible], (image.shape, image.dtype))


def test_bilinear_and_nearest_agree_with_scipy(each_device):
    image = noise(90, 50, 1)
    at = positions(image, 20, canvas(image, 20))
    for interp, order in ("nearest", 0), ("bilinear", 1):
        plane = image[..., 0].astype(float)
        exact = ndimage.map_coordinates(plane, at, order=order, mode="grid-constant", cval=128)
        result = filtered(each_device, image, f"--rotate 20 -i {interp} --background grey")
        assert_close(result[..., 0], exact, tolerance=order)


def test_it_turns_the_way_that_pillow_does_for_the_negative(each_device):
    image = scene(100, 100)
    result = filtered(each_device, image, "--rotate 30 -i bilinear -c 61x61")
    at = (50 + np.array([-30.5, -30.5]) @ [[0.75**0.5, -0.5], [0.5, 0.75**0.5]]).tolist()
    matrix = (0.75**0.5, 0.5, at[0], -0.5, 0.75**0.5, at[1])
    expected = oracle.to_pillow(image).transform((61, 61), Image.AFFINE, matrix, Image.BILINEAR)
    assert_close(result, oracle.from_pillow(expected))


@pytest.mark.parametrize("degrees", [0, 90, -90, 180, 450, -720, "270.0"])
def test_multiples_of_90_are_exact(gpufilter, degrees):
    image = noise(7, 5, 4)
    for option in "--rotate", "--straighten":
        result = filtered(gpufilter, image, f"{option} {degrees}")
        assert_equal(result, np.rot90(image, -int(float(degrees)) // 90))


def test_corners_are_filled_as_padding_is(each_device):
    image = flat(40, 30, [100])
    for options, corner in [
        ("", [255]),
        ("--background navy", [0, 0, 128]),
        ("--background transparent", [0, 0]),
        ("--channels rgba", [0, 0, 0, 0]),
    ]:
        result = filtered(each_device, image, f"--rotate 30 {options}")
        assert result[0, 0].tolist() == corner
        assert result[23, 25, 0] == 100


@pytest.mark.parametrize(
    ("degrees", "size"), [(3, (278, 185)), (-30, (185, 123)), (93, (185, 278))]
)
def test_straighten_shows_no_corner(each_device, degrees, size):
    options = f"--straighten {degrees} --background red"
    assert_equal(filtered(each_device, flat(300, 200, [90]), options), flat(*size, [90]))
    image = noise(300, 200)
    exact = sampled(image, *positions(image, degrees, size), "bicubic", 0)
    assert_close(filtered(each_device, image, options)[3:-3, 3:-3], exact[3:-3, 3:-3])


def test_a_canvas_over_the_limit_is_refused_by_name(gpufilter):
    image = oracle.saved(flat(1, 100000, [0]), "PNG")
    assert "--max-pixels" in gpufilter("--rotate", "45", stdin=image, status=1).stderr
