"""Reading and writing WebP."""

import struct

import numpy as np
import oracle
import pytest
from arrays import assert_equal, encode, noise
from image_files import scene
from program import built_with
from verdicts import assert_refused, converted, pixels, pixels_with_warning


@pytest.fixture(autouse=True)
def _needs_libwebp():
    if not built_with("libwebp"):
        pytest.skip("built without libwebp")


@pytest.mark.parametrize("lossless", [False, True])
@pytest.mark.parametrize("channels", [3, 4])
def test_reading_equals_pillow(gpufilter, channels, lossless):
    file = oracle.saved(scene(61, 47, channels), "webp", lossless=lossless)
    assert_equal(pixels(gpufilter, file), oracle.decoded(file))
    assert_equal(pixels(gpufilter, file + b"trailing data"), oracle.decoded(file))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_lossless_keeps_even_hidden_colour_and_is_inherited(gpufilter, channels):
    image = noise(33, 20, channels)
    image[:5, :, -1] = 0
    expected = image[..., [0, 0, 0, 1][: channels + 2]] if channels < 3 else image
    file = converted(gpufilter, encode(image), "-F webp --lossless")
    assert_equal(oracle.decoded(file), expected)
    assert_equal(oracle.decoded(converted(gpufilter, file, "--flip v")), expected[::-1])


def test_quality(gpufilter):
    image = scene(120, 90, 4)
    files = [converted(gpufilter, encode(image), f"-F webp -q {q}") for q in [10, 95]]
    errors = [np.abs(oracle.decoded(file).astype(int) - image).mean() for file in files]
    assert len(files[0]) < len(files[1])
    assert errors[1] < errors[0] < 8
    assert_equal(oracle.decoded(files[0])[..., 3], image[..., 3])


@pytest.mark.parametrize("lossless", [False, True])
def test_truncation(gpufilter, lossless):
    file = oracle.saved(noise(128, 256), "webp", lossless=lossless)
    cut = file[: len(file) * 3 // 4]
    assert_refused(gpufilter, file[:22], "truncated")
    assert_refused(gpufilter, cut, "truncated")
    kept = pixels_with_warning(gpufilter, cut, "truncated", "--tolerant")
    assert_equal(kept[:64], oracle.decoded(file)[:64])


def riff_chunk(kind, data):
    return kind + struct.pack("<I", len(data)) + data + bytes(len(data) % 2)


def three_bytes(*numbers):
    return b"".join(number.to_bytes(3, "little") for number in numbers)


def test_an_animation_gives_its_first_frame_on_the_canvas(gpufilter):
    image = noise(5, 4)
    coded = oracle.saved(image, "webp", lossless=True)[12:]
    frame = riff_chunk(b"ANMF", three_bytes(1, 2, 4, 3, 100) + b"\0" + coded)
    head = riff_chunk(b"VP8X", b"\2\0\0\0" + three_bytes(8, 7)) + riff_chunk(b"ANIM", bytes(6))
    expected = np.zeros((8, 9, 4), np.uint8)
    expected[4:, 2:7] = np.pad(image, [(0, 0), (0, 0), (0, 1)], constant_values=255)
    file = riff_chunk(b"RIFF", b"WEBP" + head + frame + frame)
    assert_equal(pixels_with_warning(gpufilter, file, "only the first"), expected)


def test_limits(gpufilter):
    done = gpufilter("-r", "16384x1", "-", "a.webp", stdin=encode(noise(2, 2)), status=1)
    assert "16383" in done.stderr
    file = oracle.saved(noise(10, 10), "webp")
    assert_refused(gpufilter, file, "--max-pixels", "--max-pixels 99")
