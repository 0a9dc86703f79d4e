"""Alpha weighting, --depth, --channels and --linear."""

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
    noise,
    white_of,
)

WEIGHTED_STEPS = {
    "-r 23x17": lambda image: oracle.resize(image, (23, 17)),
    "-r 90x70 -i bilinear": lambda image: oracle.resize(image, (90, 70), "bilinear"),
    "-g 1.5": lambda image: oracle.gaussian(image, 1.5),
    "-g 2 --border zero": lambda image: oracle.gaussian(image, 2, "zero"),
    "-b 4": lambda image: oracle.box(image, 4),
    "-k 1,0,3;2,5,1": lambda image: oracle.correlate(image, [[1, 0, 3], [2, 5, 1]]) / 12,
}

WITH_ALPHA = [noise(61, 47, c, dtype) for c in (2, 4) for dtype in (np.uint8, np.uint16)]


def half_hidden(hidden_colour):
    image = flat(64, 64, (*hidden_colour, 0))
    image[:, :31] = 255
    return image


@pytest.mark.parametrize("options", WEIGHTED_STEPS)
def test_colour_is_weighted_by_alpha(gpufilter, options):
    results = filtered_all(gpufilter, WITH_ALPHA, options)
    for image, result in zip(WITH_ALPHA, results, strict=True):
        assert_close(result, oracle.weighted(WEIGHTED_STEPS[options], image), image.shape)


@pytest.mark.parametrize("options", ["-r 16x16", "-g 3"])
def test_hidden_colour_makes_no_halo(each_device, options):
    images = [half_hidden((0, 0, 0)), half_hidden((0, 200, 0))]
    for result in filtered_all(each_device, images, options):
        alpha = result[..., 3]
        assert ((alpha > 0) & (alpha < 255)).any()
        assert (result[alpha > 0][:, :3] == 255).all()
        assert (result[:, -1] == 0).all()


@pytest.mark.parametrize("options", WEIGHTED_STEPS)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_faint_pixel_keeps_its_colour(gpufilter, options, dtype):
    colour = (white_of(dtype) - 54, 99, 3)
    result = filtered(gpufilter, flat(61, 47, (*colour, 1), dtype), options)
    assert (result[..., :3] == colour).all()


def test_a_bias_changes_colour_and_not_alpha(gpufilter):
    result = filtered(gpufilter, flat(5, 5, (100, 60)), "-k 1,1;1,1 --bias 9")
    assert_equal(result, flat(5, 5, (109, 60)))


def test_a_kernel_with_negative_weights_leaves_alpha(gpufilter):
    results = filtered_all(gpufilter, WITH_ALPHA, "-k 3,-1;0,2")
    for image, result in zip(WITH_ALPHA, results, strict=True):
        assert_equal(result[..., -1], image[..., -1])
        assert_close(result[..., :-1], oracle.correlate(image[..., :-1], [[3, -1], [0, 2]]) / 4)


def test_sharpen_weights_its_blur_and_leaves_alpha(gpufilter):
    for image, result in zip(
        WITH_ALPHA, filtered_all(gpufilter, WITH_ALPHA, "-s 1.5"), strict=True
    ):
        blurred = oracle.weighted(WEIGHTED_STEPS["-g 1.5"], image)
        assert_equal(result[..., -1], image[..., -1])
        assert_close(result[..., :-1], (2.0 * image - blurred)[..., :-1])


def test_16_bits_are_scaled_and_not_clipped(each_device):
    every_level = grey(np.arange(65536).reshape(256, 256), np.uint16)
    marks = grey([[0, 257, 32896, 65535]], np.uint16)
    results = filtered_all(each_device, [every_level, marks], "--depth 8")
    assert_equal(results[0], np.round(every_level / 257).astype(np.uint8))
    assert_equal(results[1], grey([[0, 1, 128, 255]]))


def test_16_bits_stay_16_bits(gpufilter):
    image = grey([[0, 257, 32896, 65535]], np.uint16)
    png = gpufilter("-F", "png", stdin=encode(image)).stdout
    assert oracle.decoded(png).ravel().tolist() == image.ravel().tolist()


def test_8_bits_are_scaled_by_257(gpufilter):
    image = grey([range(256)])
    assert_equal(filtered(gpufilter, image, "--depth 16"), image.astype(np.uint16) * np.uint16(257))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_npy_keeps_the_units_and_pfm_has_a_white_of_one(gpufilter, dtype):
    image = noise(20, 10, 3, dtype)
    assert_equal(filtered(gpufilter, image, "--depth float"), image.astype(np.float32))
    pfm = gpufilter("-F", "pfm", stdin=encode(image)).stdout
    assert_close(filtered(gpufilter, pfm), image / white_of(dtype), tolerance=1e-7)


@pytest.mark.parametrize(("depth", "white"), [(8, 255), (16, 65535)])
def test_floats_are_rounded_and_clamped_into_integers(gpufilter, depth, white):
    image = grey([[-1, 0, 0.2, 1, 7, np.inf, -np.inf]], np.float32)
    result = filtered(gpufilter, image, f"--depth {depth}")
    assert result.ravel().tolist() == [0, 0, white // 5, white, white, white, 0]


def test_floats_are_never_clamped(gpufilter):
    image = noise(40, 30, 3, np.float32) * np.float32(6) - np.float32(3)
    assert_close(filtered(gpufilter, image, "-r 70x20"), oracle.resize(image, (70, 20)))


def test_steps_work_at_the_deeper_of_input_and_output(gpufilter):
    shallow, deep = noise(40, 30), noise(40, 30, 3, np.uint16)
    assert_close(filtered(gpufilter, shallow, "-g 1 --depth 16"), oracle.gaussian(shallow, 1) * 257)
    amplified = filtered(gpufilter, deep >> 6, "-k 1 --divisor 0.015625 --depth 8")
    assert_close(amplified, (deep >> 6) * 64.0 / 257, tolerance=0.51)


@pytest.mark.parametrize("source", ["L", "LA", "RGB", "RGBA"])
@pytest.mark.parametrize(("name", "mode"), [("graya", "LA"), ("rgba", "RGBA")])
def test_channels_with_alpha_equal_pillow(gpufilter, source, name, mode):
    image = noise(50, 40, len(source))
    expected = oracle.from_pillow(oracle.to_pillow(image).convert(mode))
    assert_equal(filtered(gpufilter, image, f"--channels {name}"), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16, np.float32])
def test_grey_is_bt601_luma(gpufilter, dtype):
    image = noise(50, 40, 3, dtype)
    expected = image @ np.array([[0.299], [0.587], [0.114]])
    assert_close(filtered(gpufilter, image, "--channels gray"), expected)


def test_grey_is_taken_last(gpufilter):
    image = noise(50, 40)
    expected = oracle.to_pillow(oracle.pillow_resize(image, (80, 70))).convert("L")
    assert_equal(
        filtered(gpufilter, image, "--channels gray -r 80x70"), oracle.from_pillow(expected)
    )


@pytest.mark.parametrize(
    ("options", "background"),
    [("", (1, 1, 1)), ("--background black", (0, 0, 0)), ("--background #f30", (1, 0.2, 0))],
)
def test_alpha_is_flattened_on_the_background(gpufilter, options, background):
    results = filtered_all(gpufilter, WITH_ALPHA, f"--channels rgb {options}")
    for image, result in zip(WITH_ALPHA, results, strict=True):
        white = white_of(image.dtype)
        cover = image[..., -1:] / white
        expected = image[..., :-1] * cover + np.multiply(background, white) * (1 - cover)
        assert_close(result, expected, image.shape, tolerance=0.501)


def test_a_format_without_alpha_gets_no_hidden_colour(gpufilter):
    jpeg = gpufilter("-r", "16x16", "-F", "jpeg", stdin=encode(half_hidden((0, 0, 0)))).stdout
    assert_equal(oracle.decoded(jpeg), flat(16, 16, (255, 255, 255)))


def test_linear_light_mixes_black_and_white_to_188(gpufilter):
    assert_equal(filtered(gpufilter, grey([[0, 255]]), "-r 1x1 -i box --linear"), grey([[188]]))


@pytest.mark.parametrize("options", WEIGHTED_STEPS)
def test_linear_light(gpufilter, options):
    images = [noise(61, 47), noise(61, 47, 1, np.uint16), noise(61, 47, 3, np.float32)]
    results = filtered_all(gpufilter, images, f"{options} --linear")
    for image, result in zip(images, results, strict=True):
        white = white_of(image.dtype)
        light = WEIGHTED_STEPS[options](oracle.to_linear(image / white))
        assert_close(result, oracle.from_linear(light) * white, image.dtype)


def test_linear_light_leaves_alpha_uncurved(gpufilter):
    image = noise(61, 47, 4)
    light = np.dstack([oracle.to_linear(image[..., :3] / 255), image[..., 3]])
    light = oracle.weighted(WEIGHTED_STEPS["-g 1.5"], light)
    expected = np.dstack([oracle.from_linear(light[..., :3]) * 255, light[..., 3]])
    assert_close(filtered(gpufilter, image, "-g 1.5 --linear"), expected)


def test_linear_light_is_not_rounded_between_steps(gpufilter):
    image = noise(61, 47) // np.uint8(8)
    light = oracle.gaussian(oracle.resize(oracle.to_linear(image / 255), (30, 20)), 1)
    result = filtered(gpufilter, image, "-r 30x20 -g 1 --linear")
    assert_close(result, oracle.from_linear(light) * 255, tolerance=0.51)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_every_level_survives_linear_light(gpufilter, dtype):
    levels = grey([range(white_of(dtype) + 1)] * 2, dtype)
    assert_equal(filtered(gpufilter, levels, "-k 1;1 --linear"), levels)
