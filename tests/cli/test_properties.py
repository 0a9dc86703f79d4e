"""What must hold for any image, tried on seeded random ones."""

import numpy as np
import oracle
import pytest
from arrays import assert_equal, encode, filtered, filtered_all, flat, noise, white_of

pytestmark = pytest.mark.parametrize("seed", range(12))


def random_images(random):
    return [
        noise(*random.integers(1, 90, 2), channels, dtype)
        for channels in (1, 2, 3, 4)
        for dtype in (np.uint8, np.uint16)
    ]


def random_smoothing(random):
    """Options that only take means of pixels."""
    width, height = random.integers(1, 120, 2)
    kernel = random.integers(1, 50, random.integers(1, 8, 2))
    steps = [
        f"-r {width}x{height}",
        f"-g {random.uniform(0.1, 12):.2f}",
        f"-b {random.integers(1, 40)}",
        f"-s {random.uniform(0.3, 3):.2f}",
        f"-k {oracle.kernel_text(kernel)}",
    ]
    settings = [
        f"-i {random.choice(list(oracle.PILLOW_FILTERS))}",
        f"-m {random.choice(['exact', 'fit', 'cover'])}",
        f"--border {random.choice(['replicate', 'reflect', 'mirror', 'wrap'])}",
        random.choice(["", "", "--linear"]),
    ]
    return " ".join([*random.permutation(steps)[:3], *settings])


def test_flat_stays_flat(gpufilter, seed):
    random = np.random.default_rng(seed)
    images = []
    for image in random_images(random):
        pixel = np.maximum(image[0, 0], 1)
        pixel[0] = random.choice([pixel[0], white_of(image.dtype)])
        images.append(flat(image.shape[1], image.shape[0], pixel, image.dtype))
    options = random_smoothing(random)
    for image, result in zip(images, filtered_all(gpufilter, images, options), strict=True):
        assert (result == image[0, 0]).all(), options


def test_turns_that_undo_each_other_change_nothing(gpufilter, seed):
    random = np.random.default_rng(seed)
    images = random_images(random)
    undone = [
        "--rotate 90 " * 4,
        "--flip h --flip v --rotate 180",
        "--rotate 90 --flip h --transpose",
    ]
    for image, result in zip(
        images, filtered_all(gpufilter, images, undone[seed % 3]), strict=True
    ):
        assert_equal(result, image)


def test_a_lossless_round_trip_changes_nothing(gpufilter, seed):
    for image in random_images(np.random.default_rng(seed)):
        png = gpufilter("-F", "png", "--compression", seed % 10, stdin=encode(image)).stdout
        assert_equal(filtered(gpufilter, png), image)


def test_fast_paths_and_threads_equal_the_reference(gpufilter, seed):
    random = np.random.default_rng(seed)
    images = [*random_images(random), noise(700, 500), noise(90, 70, 3, np.float32)]
    options = random_smoothing(random)
    reference = filtered_all(gpufilter, images, f"{options} --simd none -j 1")
    results = filtered_all(gpufilter, images, f"{options} -j {seed + 1}")
    for result, expected in zip(results, reference, strict=True):
        assert_equal(result, expected, options)


def test_a_chain_equals_its_steps_one_at_a_time(gpufilter, seed):
    random = np.random.default_rng(seed)
    images = random_images(random)
    steps = ["-r 61%", "-r 70x50", "-g 1.2", "-b 3", "-s 1", "-k emboss", "-c 40x33", "--rotate 90"]
    steps = random.choice(steps, 4).tolist()
    chained = filtered_all(gpufilter, images, " ".join(steps))
    for step in steps:
        images = filtered_all(gpufilter, images, step)
    for result, expected in zip(chained, images, strict=True):
        assert_equal(result, expected, steps)
