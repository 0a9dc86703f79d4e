"""Levels, normalising, thresholds and inversion, against their formulas and Pillow."""

import numpy as np
import oracle
import pytest
from arrays import (
    assert_close,
    assert_equal,
    encode,
    filtered,
    filtered_all,
    flat,
    grey,
    layouts,
    noise,
    white_of,
)
from PIL import ImageOps


def parts(image):
    """Colour in float64, and alpha, which may have no channel."""
    colours = 3 if image.shape[2] > 2 else 1
    return image[..., :colours].astype(float), image[..., colours:]


def stretched(image, black, white, gamma=1):
    colour, alpha = parts(image)
    level = (colour - black) / (white - black)
    level = np.sign(level) * np.abs(level) ** (1 / gamma)
    return np.dstack([level * white_of(image.dtype), alpha])


def assert_rounded(result, exact):
    tolerance = 2e-5 if result.dtype == np.float32 else 0.5001
    assert_close(result, exact, (result.shape, result.dtype), tolerance)


@pytest.mark.parametrize(("black", "white", "gamma"), [(10, 80, 1), (5, 95, 0.7), (90, 20, 1.2)])
def test_levels(each_device, black, white, gamma):
    images = layouts(67, 9)
    results = filtered_all(each_device, images, f"--levels {black}%,{white}%,{gamma}")
    for image, result in zip(images, results, strict=True):
        unit = white_of(image.dtype) / 100
        assert_rounded(result, stretched(image, black * unit, white * unit, gamma))


def test_levels_are_in_the_units_of_the_input(each_device):
    image = grey([[900, 1000, 1200, 2000, 4000]], np.uint16)
    result = filtered(each_device, image, "--levels 1000,2000 --depth 8")
    assert_equal(result, grey([[0, 0, 51, 255, 255]]))
    result = filtered(each_device, grey([[10, 11, 15]]), "--levels 10,15 --depth 16 --linear")
    assert_equal(result, grey([[0, 13107, 65535]], np.uint16))


def test_invert_leaves_alpha_alone(each_device):
    images = layouts(67, 9)
    for image, result in zip(images, filtered_all(each_device, images, "--invert"), strict=True):
        assert_rounded(result, stretched(image, white_of(image.dtype), 0))


def test_threshold_compares_the_luma(each_device):
    images = layouts(67, 9)
    results = filtered_all(each_device, images, "--threshold 40%")
    for image, result in zip(images, results, strict=True):
        colour, alpha = parts(image)
        luma = colour @ [0.299, 0.587, 0.114] if colour.shape[2] == 3 else colour[..., 0]
        white = white_of(image.dtype)
        is_clear = np.abs(luma - 0.4 * white) > (1e-6 if white == 1 else 1)
        assert_equal(result[..., 1:], alpha)
        assert np.array_equal(result[is_clear, 0], (luma[is_clear] > 0.4 * white) * white)


def test_threshold_equals_pillow(each_device):
    image = noise(200, 100)
    expected = oracle.to_pillow(image).convert("L").point(lambda level: 255 * (level > 128))
    assert_equal(filtered(each_device, image, "--threshold 128"), oracle.from_pillow(expected))


def test_neighbouring_steps_share_a_pass_and_change_nothing(gpufilter):
    steps = ["--levels 10%,90%,1.5", "--invert", "--flip h", "--levels 20%,70%"]
    for image in noise(50, 20), noise(50, 20, 2, np.uint16), noise(50, 20, 1, np.float32):
        expected = image
        for step in steps:
            expected = filtered(gpufilter, expected, step)
        assert_equal(filtered(gpufilter, image, " ".join(steps)), expected)
        options = f"--normalize {' '.join(steps)} --time -F npy".split()
        rows = gpufilter(*options, stdin=encode(image)).stderr.split()
        assert (rows.count("measure"), rows.count("tone")) == (1, 1)


@pytest.mark.parametrize("percent", [0, 0.7, 10])
def test_normalize(each_device, percent):
    images = [(image * 0.3 + 0.1 * image.max()).astype(image.dtype) for image in layouts(331, 150)]
    results = filtered_all(each_device, images, f"--normalize={percent}%")
    for image, result in zip(images, results, strict=True):
        samples = np.sort(parts(image)[0], axis=None)
        left_out = int(samples.size * percent / 100)
        assert_rounded(result, stretched(image, samples[left_out], samples[-1 - left_out]))


def test_normalize_is_within_one_of_pillow(each_device):
    image = noise(300, 200, 1) // 3 + 40
    expected = oracle.from_pillow(ImageOps.autocontrast(oracle.to_pillow(image), cutoff=2))
    assert_close(filtered(each_device, image, "--normalize=2%"), expected)


def test_a_dark_micrograph_keeps_its_detail_in_8_bits(each_device):
    image = grey([np.arange(100, 356)], np.uint16)
    assert_equal(filtered(each_device, image, "--normalize --depth 8"), grey([np.arange(256)]))


@pytest.mark.parametrize("option", ["--normalize", "--normalize=1%"])
def test_normalize_ignores_what_is_invisible_or_no_number(each_device, option):
    image = np.array([[(0, 0), (100, 255), (110, 1), (150, 9), (255, 0)]], np.uint8)
    assert filtered(each_device, image, option)[0, :, 0].tolist() == [0, 0, 51, 255, 255]
    image = grey([[np.nan, -300, np.inf, 100, -200]], np.float32)
    assert_equal(filtered(each_device, image, option), grey([[np.nan, 0, np.inf, 1, 0.25]], "f4"))


def test_normalize_leaves_an_image_with_no_range(each_device):
    images = [flat(5, 4, [77]), flat(5, 4, [9, 99, 200, 0]), flat(5, 4, [np.nan], np.float32)]
    for option in "--normalize", "--normalize=5%":
        for image, result in zip(images, filtered_all(each_device, images, option), strict=True):
            assert_equal(result, image)


def test_normalize_measures_what_the_steps_before_it_leave(each_device):
    image = grey([[0, 100, 110, 150, 255]])
    assert_equal(filtered(each_device, image, "-c 3x1 --normalize"), grey([[0, 51, 255]]))
    assert_equal(filtered(each_device, image, "--normalize -c 3x1"), grey([[100, 110, 150]]))
