"""Convolutions, against SciPy and float64."""

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, filtered, filtered_all, flat, grey, noise
from scipy import ndimage, signal

SOBEL_X = [[-1, 0, 1], [-2, 0, 2], [-1, 0, 1]]
NAMED = {
    "sobel-x": SOBEL_X,
    "sobel-y": np.transpose(SOBEL_X),
    "laplacian": [[0, 1, 0], [1, -4, 1], [0, 1, 0]],
    "sharpen": [[0, -1, 0], [-1, 5, -1], [0, -1, 0]],
    "emboss": [[-2, -1, 0], [-1, 1, 1], [0, 1, 2]],
}

IMAGES = [
    noise(67, 45),
    (noise(67, 45, 1) >> 7) * np.uint8(255),
    noise(1, 1),
    noise(1, 9),
    noise(2, 3, 1),
    noise(41, 30, 3, np.uint16),
    noise(5, 2, 1, np.uint16),
    noise(41, 30, 3, np.float32),
]


def check(program, options, operation, images=IMAGES):
    for image, result in zip(images, filtered_all(program, images, options), strict=True):
        assert result.dtype == image.dtype
        assert_close(result, operation(image), (image.shape, image.dtype))


def test_a_3x3_of_ones_is_the_mean(each_device):
    check(
        each_device,
        "-k 1,1,1;1,1,1;1,1,1",
        lambda image: ndimage.uniform_filter(image.astype(float), (3, 3, 1), mode="nearest"),
    )


@pytest.mark.parametrize(
    ("border", "mode"),
    [
        ("replicate", "nearest"),
        ("reflect", "reflect"),
        ("mirror", "mirror"),
        ("wrap", "wrap"),
        ("zero", "constant"),
    ],
)
def test_borders_are_those_of_scipy(gpufilter, border, mode):
    image = noise(67, 45)
    expected = ndimage.gaussian_filter(image.astype(float), (2, 2, 0), mode=mode)
    assert_close(filtered(gpufilter, image, f"-g 2 --border {border}"), expected)


@pytest.mark.parametrize("border", oracle.PAD_MODES)
@pytest.mark.parametrize("sigma", [0.1, 0.125, 0.3, 1, 2.5, 8, 50])
def test_gaussian(gpufilter, border, sigma):
    options = f"-g {sigma} --border {border}"
    check(gpufilter, options, lambda image: oracle.gaussian(image, sigma, border))


@pytest.mark.parametrize("border", oracle.PAD_MODES)
@pytest.mark.parametrize("side", [2, 3, 4, 15, 100])
def test_box(gpufilter, border, side):
    check(gpufilter, f"-b {side} --border {border}", lambda image: oracle.box(image, side, border))


@pytest.mark.parametrize(("sigma", "radius"), [(0.62, 2), (0.625, 3), (2.1, 8), (2.2, 9)])
def test_the_radius_of_a_gaussian(gpufilter, sigma, radius):
    impulse = grey([np.arange(41) == 20], np.float32)
    assert np.count_nonzero(filtered(gpufilter, impulse, f"-g {sigma}")) == 2 * radius + 1


@pytest.mark.parametrize("options", ["-g 0", "-b 1", "-k 1", "-k 7", "-s 0", "-s 2,0"])
def test_steps_that_change_nothing(gpufilter, options):
    for image, result in zip(IMAGES, filtered_all(gpufilter, IMAGES, options), strict=True):
        assert_equal(result, image)


@pytest.mark.parametrize("sigma", [0.01, 0.5, 9.9, 10, 250])
def test_no_sigma_breaks_a_blur(each_device, sigma):
    level, ramp = flat(16, 16, (200,)), grey(np.arange(256).reshape(16, 16))
    results = filtered_all(each_device, [level, ramp], f"-g {sigma}")
    assert_equal(results[0], level)
    assert_close(results[1], oracle.gaussian(ramp, sigma))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize(
    ("options", "operation"),
    [
        ("-g 250", lambda image: oracle.gaussian(image, 250)),
        ("-g 1000", lambda image: oracle.gaussian(image, 1000)),
        ("-b 1000", lambda image: oracle.box(image, 1000)),
        ("-b 4001", lambda image: oracle.box(image, 4001)),
    ],
    ids=["g250", "g1000", "b1000", "b4001"],
)
def test_the_largest_blurs_do_not_drift(gpufilter, dtype, options, operation):
    white = np.iinfo(dtype).max
    edge = grey([[0] * 2100 + [white] * 2100], dtype)
    bright = white - noise(12, 9, 1, dtype) // dtype(50)
    check(gpufilter, options, operation, [edge, bright])
    levels = flat(12, 9, (white, white - 1, 1), dtype)
    assert_equal(filtered(gpufilter, levels, options), levels)


@pytest.mark.parametrize("border", oracle.PAD_MODES)
@pytest.mark.parametrize(
    "shape", [(1, 2), (2, 1), (2, 2), (3, 3), (4, 5), (5, 5), (1, 31), (15, 15)]
)
@pytest.mark.parametrize("lowest", [0, -0.4], ids=["positive", "mixed"])
def test_a_kernel_is_laid_over_the_image_as_written(gpufilter, border, shape, lowest):
    kernel = np.random.default_rng(shape).uniform(lowest, 1, shape).round(4)
    kernel[-1, -1] = 2
    options = f"-k {oracle.kernel_text(kernel)} --border {border}"
    check(gpufilter, options, lambda image: oracle.correlate(image, kernel / kernel.sum(), border))


@pytest.mark.parametrize(
    ("column", "row"),
    [
        ([1, 2, 1], [1, 4, 6, 4, 1]),
        ([1, 5], [3, 0, 1, 9]),
        ([1, -3, 7], [2, 5, -1]),
        ([1] * 9,) * 2,
    ],
)
def test_separable_kernels(gpufilter, column, row):
    kernel = np.outer(column, row)
    options = f"-k {oracle.kernel_text(kernel)}"
    check(gpufilter, options, lambda image: oracle.correlate(image, kernel / kernel.sum()))


def test_the_largest_kernel(gpufilter, tmp_path):
    kernel = np.random.default_rng(1).random((255, 255))
    np.savetxt(tmp_path / "kernel.txt", kernel)
    images = [noise(6, 5, 1), noise(6, 5, 1, np.uint16) | np.uint16(0xF000)]
    kernel /= kernel.sum()
    options = "-K kernel.txt --border wrap"
    check(gpufilter, options, lambda image: oracle.correlate(image, kernel, "wrap"), images)


def correlate_by_fft(image, kernel, border):
    reach = [(side // 2, (side - 1) // 2) for side in kernel.shape]
    padded = np.pad(image.astype(float), [*reach, (0, 0)], oracle.PAD_MODES[border])
    return signal.fftconvolve(padded, kernel[::-1, ::-1, None], "valid", axes=(0, 1))


def large_kernel(name):
    random = np.random.default_rng(2)
    x = np.linspace(-3, 3, 101)
    bell = np.exp(-x * x / 2)
    return {
        "flat": random.random((255, 254)),
        "signed": random.normal(size=(40, 33)),
        "peaked": 1 / (1e-4 + x[:, None] ** 2 + x**2),
        "slope": np.outer(bell[::2], x * bell),
        "bell": np.outer(bell, bell[20:]),
    }[name]


@pytest.mark.parametrize(
    ("name", "border"),
    zip(["flat", "signed", "peaked", "slope", "bell"], oracle.PAD_MODES, strict=True),
)
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_large_kernels_over_many_tiles(each_device, tmp_path, name, border, dtype):
    kernel = large_kernel(name)
    np.savetxt(tmp_path / "kernel.txt", kernel, "%.9g")
    divisor = np.abs(kernel).sum() * 0.9
    image = noise(600, 300, 4, dtype)
    image[100:200, 150:] //= 100

    def convolved(samples):
        return correlate_by_fft(samples, kernel, border)

    def finished(sums):
        return np.abs(sums / divisor) + 3

    options = f"-K kernel.txt --border {border} --divisor {divisor} --abs --bias 3"
    plain, with_alpha = filtered_all(each_device, [image[..., :3], image], options)
    assert_close(plain, finished(convolved(image[..., :3])))
    if kernel.min() < 0:
        expected = np.dstack([finished(convolved(image[..., :3])), image[..., 3]])
    else:
        expected = oracle.weighted(convolved, image)
        expected[..., :3] = finished(expected[..., :3] * kernel.sum())
        expected[..., 3] /= kernel.sum()
    assert_close(with_alpha, expected)


@pytest.mark.parametrize("pixel", [(255, 254, 1), (200, 7, 90, 1)])
def test_a_large_blur_leaves_a_flat_image_as_it_was(gpufilter, tmp_path, pixel):
    np.savetxt(tmp_path / "kernel.txt", large_kernel("peaked"))
    image = flat(200, 120, pixel)
    assert_equal(filtered(gpufilter, image, "-K kernel.txt"), image)


@pytest.mark.parametrize("name", NAMED)
def test_named_kernels(gpufilter, name):
    kernel = np.atleast_3d(NAMED[name])
    check(gpufilter, f"-k {name}", lambda image: ndimage.correlate(image, kernel, float, "nearest"))


def test_sobel_is_the_magnitude_of_both_directions(gpufilter):
    def exact(image):
        return np.hypot(*(oracle.correlate(image, NAMED[name]) for name in ["sobel-x", "sobel-y"]))

    check(gpufilter, "-k sobel", exact)
    check(gpufilter, "-k sobel --divisor 4 --bias 3", lambda image: exact(image) / 4 + 3)


@pytest.mark.parametrize(
    ("options", "kernel", "finish"),
    [
        ("--divisor 8", [[1, 2, 1]], lambda total: total / 8),
        ("--divisor 2.5", [[1, 2], [2, 4]], lambda total: total / 2.5),
        ("--bias -20", [[1, 2, 1]], lambda total: total / 4 - 20),
        ("--bias 128", SOBEL_X, lambda total: total + 128),
        ("--abs", SOBEL_X, np.abs),
        ("--abs --divisor -4 --bias 10.25", SOBEL_X, lambda total: np.abs(total / 4) + 10.25),
        ("--divisor -4 --bias 100", SOBEL_X, lambda total: 100 - total / 4),
        ("--bias 255", [[-0.25, -0.5]], lambda total: total + 255),
        ("", [[0.1, 0.2, -0.3]], lambda total: total),
        ("", [[1, -0.999]], lambda total: total),
        ("--bias 7", [[0, 0]], lambda total: total + 7),
        ("", [[1e-12, 3e-12]], lambda total: total / 4e-12),
        ("", [[1e12, 3e12]], lambda total: total / 4e12),
    ],
)
def test_divisor_bias_and_abs(gpufilter, options, kernel, finish):
    options = f"-k {oracle.kernel_text(kernel)} {options}"
    check(gpufilter, options, lambda image: finish(oracle.correlate(image, kernel)))


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_small_sum_above_the_threshold_divides(gpufilter, dtype):
    image = noise(67, 45, 3, dtype) // dtype(128) + dtype(100)
    expected = oracle.correlate(image, [[100, -99]])
    assert_close(filtered(gpufilter, image, "-k 1,-0.99"), expected)


@pytest.mark.parametrize(
    ("options", "level"),
    [
        ("-k 1 --divisor 2 -k 1 --bias 7", 57),
        ("-k 1 --bias 20 -k 1 --divisor 2", 60),
        ("--bias 20 -k 1 -k 1 --divisor 2", 60),
        ("-k 1 --divisor -1 -k 1 --abs", 0),
        ("-k 1 --bias 200 -k 1 --bias -100", 155),
        ("-k 1 --bias 200 -k 1 --bias -100 --depth float", 200),
        ("-k 1 --divisor 8 -k 1 --divisor 0.125", 104),
        ("-k 1 --divisor 8 -k 1 --divisor 0.125 --depth float", 100),
        ("-k 1 --bias 20 --depth 16", 120 * 257),
    ],
)
def test_each_kernel_has_its_own_settings_and_rounding(gpufilter, options, level):
    result = filtered(gpufilter, flat(3, 3, (100,)), options)
    assert result.ravel().tolist() == pytest.approx([level] * 9, abs=1e-3)


def test_a_bias_is_in_the_units_of_a_deeper_input(gpufilter):
    result = filtered(gpufilter, flat(2, 2, (2570,), np.uint16), "-k 1 --bias 257 --depth 8")
    assert_equal(result, flat(2, 2, (11,)))


def test_a_zero_sum_kernel_gives_zero_on_flat_grey(each_device):
    assert_equal(filtered(each_device, flat(9, 9, (128,)), "-k sobel-x"), flat(9, 9, (0,)))


def test_negative_results_do_not_wrap(each_device):
    image = flat(9, 9, (0,))
    image[4, 4] = 255
    assert_equal(filtered(each_device, image, "-k sharpen"), image)


@pytest.mark.parametrize("border", ["replicate", "wrap", "zero"])
@pytest.mark.parametrize(
    ("text", "sigma", "amount"), [("1", 1, 1), ("0.7,0.5", 0.7, 0.5), ("3,8", 3, 8)]
)
def test_sharpen_takes_an_unrounded_blur(gpufilter, border, text, sigma, amount):
    check(
        gpufilter,
        f"-s {text} --border {border}",
        lambda image: image + amount * (image - oracle.gaussian(image, sigma, border)),
    )
