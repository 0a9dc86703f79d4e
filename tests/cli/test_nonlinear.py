"""Median, erosion, dilation and the bilateral filter, against SciPy, OpenCV and float64."""

import math

import cv2
import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, filtered, filtered_all, layouts, noise, white_of
from image_files import scene
from program import built_with
from scipy import ndimage


def disk(radius):
    y, x = np.ogrid[-radius : radius + 1, -radius : radius + 1]
    return x * x + y * y <= radius * radius


def ranked(function, image, footprint, border):
    """Padded here, as SciPy's borders err for windows far wider than the image."""
    top, left = footprint.shape[0] // 2, footprint.shape[1] // 2
    padded = np.pad(image, [(top, top), (left, left), (0, 0)], oracle.PAD_MODES[border])
    result = function(padded, footprint=footprint[..., None])
    return result[top : top + image.shape[0], left : left + image.shape[1]]


def check_ranked(program, options, function, footprint, border, images):
    results = filtered_all(program, images, f"{options} --border {border}")
    for image, result in zip(images, results, strict=True):
        assert_equal(result, ranked(function, image, footprint, border), (image.shape, image.dtype))


@pytest.mark.parametrize(
    ("side", "border"),
    [(1, "zero"), (3, "replicate"), (5, "reflect"), (7, "mirror"), (9, "wrap"), (17, "zero")],
)
def test_median_equals_scipy(each_device, side, border):
    images = [*layouts(71, 23), noise(1, 1), noise(2, 9, 1)]
    square = np.ones((side, side), bool)
    check_ranked(each_device, f"--median {side}", ndimage.median_filter, square, border, images)


@pytest.mark.parametrize("side", [3, 5, 7, 11, 15, 31, 101])
def test_median_of_a_photo_equals_opencv(each_device, side):
    image = scene(701, 403)
    assert_equal(filtered(each_device, image, f"--median {side}"), cv2.medianBlur(image, side))


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_a_wide_median_of_deep_samples(each_device, dtype):
    image = noise(150, 70, 1, dtype)
    windows = np.lib.stride_tricks.sliding_window_view(np.pad(image[..., 0], 20, "edge"), (41, 41))
    expected = np.median(windows, axis=(2, 3)).astype(dtype)[..., None]
    assert_equal(filtered(each_device, image, "--median 41"), expected)


@pytest.mark.parametrize(
    ("shape", "footprint", "border"),
    [
        ("3", np.ones((3, 3), bool), "replicate"),
        ("15x1", np.ones((1, 15), bool), "wrap"),
        ("1x9", np.ones((9, 1), bool), "zero"),
        ("21x37", np.ones((37, 21), bool), "mirror"),
        ("201x3", np.ones((3, 201), bool), "reflect"),
        ("disk:0", disk(0), "zero"),
        ("disk:1", disk(1), "replicate"),
        ("disk:6", disk(6), "zero"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_morphology_equals_scipy(each_device, shape, footprint, border):
    images = [*layouts(71, 53), noise(1, 1), noise(2, 9, 1)]
    for option, function in ("erode", ndimage.minimum_filter), ("dilate", ndimage.maximum_filter):
        check_ranked(each_device, f"--{option} {shape}", function, footprint, border, images)


def test_the_largest_shapes_grow_a_point_into_themselves(each_device):
    image = np.zeros((301, 301, 1), np.uint8)
    image[150, 150] = 200
    expected = np.pad(disk(127), 23)[..., None] * np.uint8(200)
    assert_equal(filtered(each_device, image, "--dilate disk:127"), expected)
    assert_equal(filtered(each_device, image, "--dilate 4001"), np.full_like(image, 200))


def test_nan_ranks_above_all_numbers(each_device):
    image = np.array([[1, np.nan, 2, -np.inf, 3]], np.float32)[..., None]
    assert filtered(each_device, image, "--median 3").ravel().tolist() == [1, 2, 2, 2, 3]
    assert np.isnan(filtered(each_device, image, "--dilate 3")).ravel().tolist() == [1, 1, 1, 0, 0]


@pytest.mark.parametrize(("sigma", "spread"), [(0.5, 10), (2, 25), (3.3, 80), (16, 30)])
def test_bilateral_is_within_one_of_opencv(each_device, sigma, spread):
    images = [scene(83, 71, 1), scene(83, 71, 3), noise(83, 71)]
    results = filtered_all(each_device, images, f"--bilateral {sigma},{spread} --border mirror")
    for image, result in zip(images, results, strict=True):
        expected = cv2.bilateralFilter(image, 2 * math.ceil(2 * sigma) + 1, spread, sigma)
        assert_close(result, np.atleast_3d(expected))


def bilateral(image, sigma, spread):
    radius = math.ceil(2 * sigma)
    height, width, channels = image.shape
    colours = 3 if channels > 2 else 1
    padded = np.pad(image.astype(float), [(radius, radius), (radius, radius), (0, 0)], "edge")
    sums = total = 0
    for y, x in np.argwhere(disk(radius)):
        tap = padded[y : y + height, x : x + width]
        distance = np.abs(tap - image)[..., :colours].sum(axis=2, keepdims=True)
        weight = np.exp(-0.5 * (math.hypot(y - radius, x - radius) / sigma) ** 2)
        weight = weight * np.exp(-0.5 * (distance / spread) ** 2)
        weight = weight * tap[..., colours:] if channels > colours else weight
        sums, total = sums + weight * tap[..., :colours], total + weight
    return np.dstack([sums / total, image[..., colours:]])


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_bilateral_is_weighted_by_alpha_and_leaves_it_alone(each_device, dtype):
    counts = (1, 2, 3, 4) if dtype != np.float32 or built_with("libtiff") else (1, 3)
    images = [noise(53, 21, channels, dtype) for channels in counts]
    spread = 0.4 * white_of(dtype)
    results = filtered_all(each_device, images, f"--bilateral 1.5,{spread}")
    for image, result in zip(images, results, strict=True):
        assert_close(result, bilateral(image, 1.5, spread), image.shape)
