"""Overlays, against Pillow and float64."""

import os
import threading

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
    layouts,
    noise,
    white_of,
)
from image_files import rgb_profile
from PIL import Image
from program import built_with


def save_logo(program, image, name="logo", **options):
    (program.folder / name).write_bytes(oracle.saved(image, "PNG", **options))


def over(image, logo, opacity):
    """In float64, with the logo in the bottom right corner."""
    white = white_of(image.dtype)
    result = image / white
    under = result[-logo.shape[0] :, -logo.shape[1] :]
    top = logo[..., -1:] / 255 * opacity
    if image.shape[2] % 2:
        under[:] = logo[..., :-1] / 255 * top + under * (1 - top)
    else:
        below = under[..., -1:] * (1 - top)
        under[..., :-1] = (logo[..., :-1] / 255 * top + under[..., :-1] * below) / (top + below)
        under[..., -1:] = top + below
    return result * white


@pytest.mark.parametrize("channels", [2, 4])
def test_over_is_within_one_of_float64(each_device, channels):
    logo = noise(37, 11, channels) // 5 * 5
    logo[..., -1] = np.maximum(logo[..., -1], 5)
    save_logo(each_device, logo)
    images = [image for image in layouts(50, 20) if image.shape[2] >= channels - 1]
    results = filtered_all(each_device, images, "--overlay logo --opacity 60%")
    for image, result in zip(images, results, strict=True):
        assert_close(result, over(image, logo, 0.6), (image.shape, image.dtype))


@pytest.mark.parametrize(
    ("place", "corner"),
    [
        ("southeast", (70, 50)),
        ("northwest+3+4", (3, 4)),
        ("SouthEast+3+4", (67, 46)),
        ("center", (35, 25)),
        ("north+5+6", (40, 6)),
        ("west+90+0", (90, 25)),
        ("southeast+80+55", (-10, -5)),
        ("northwest+100+0", (100, 0)),
    ],
)
def test_placing_equals_pillows_paste(each_device, place, corner):
    image, logo = noise(100, 60), noise(30, 10, 4)
    save_logo(each_device, logo)
    expected = oracle.to_pillow(image)
    expected.paste(oracle.to_pillow(logo), corner, oracle.to_pillow(logo))
    result = filtered(each_device, image, f"--overlay logo --overlay-at {place}")
    assert_equal(result, oracle.from_pillow(expected))


def test_the_width_follows_each_image(each_device):
    logo = noise(80, 40) // 2 + 64
    save_logo(each_device, logo)
    images = [flat(100, 70, [0, 0, 0]), flat(400, 90, [0, 0, 0])]
    results = filtered_all(each_device, images, "--overlay logo --overlay-width 30%")
    for result, width in zip(results, [30, 120], strict=True):
        assert_close(result[-width // 2 :, -width:], oracle.resize(logo, (width, width // 2)))
        assert np.count_nonzero(result[..., 0]) == width * width // 2


def test_options_belong_to_the_overlay_before_them_or_the_first(gpufilter):
    save_logo(gpufilter, flat(1, 1, [200]))
    options = "--opacity 20% --overlay logo --overlay-at west --overlay logo"
    assert filtered(gpufilter, flat(3, 1, [0]), options).ravel().tolist() == [40, 0, 200]


def test_only_colour_makes_a_grey_image_rgb(gpufilter):
    for pixel, expected in ([9, 9, 9, 255], [9]), ([9, 8, 7, 255], [9, 8, 7]):
        save_logo(gpufilter, flat(1, 1, pixel))
        assert filtered(gpufilter, flat(2, 2, [0]), "--overlay logo")[1, 1].tolist() == expected


def test_the_overlay_and_the_image_are_upright(each_device):
    logo = noise(4, 6)
    save_logo(each_device, logo, exif=oracle.exif_orientation(6))
    image = oracle.saved(flat(20, 10, [0, 0, 0]), "PNG", exif=oracle.exif_orientation(8))
    assert_equal(filtered(each_device, image, "--overlay logo")[16:, 4:], np.rot90(logo, -1))


def test_it_is_laid_on_in_each_images_colour_space(each_device):
    """sRGB's red is (234, 51, 35) in Display P3."""
    if not built_with("lcms2"):
        pytest.skip("no lcms2")
    folder = each_device.folder
    save_logo(each_device, flat(1, 1, [255, 0, 0]))
    names = [f"{number}.png" for number in range(12)]
    for number, name in enumerate(names):
        profile = rgb_profile(f"P3 {number}") if number else None
        save_logo(each_device, flat(2, 2, [0, 0, 0]), name, icc_profile=profile)
    for options, in_p3 in ([], (234, 51, 35)), (["--to-srgb"], (255, 0, 0)):
        each_device("--overlay", "logo", *options, "-t", "out", *names)
        pixels = np.array([Image.open(folder / "out" / name).getpixel((1, 1)) for name in names])
        assert_close(pixels, np.array([(255, 0, 0)] + [in_p3] * 11))


def test_it_is_read_once_for_a_batch(gpufilter):
    pipe = gpufilter.folder / "logo"
    os.mkfifo(pipe)
    threading.Thread(target=pipe.write_bytes, args=[encode(flat(1, 1, [7]))], daemon=True).start()
    results = filtered_all(gpufilter, [flat(n, 2, [0]) for n in range(1, 9)], "--overlay logo")
    assert [result[-1, -1, 0] for result in results] == [7] * 8


@pytest.mark.parametrize("content", [None, b"no image", oracle.saved(noise(50, 50), "PNG")[:999]])
def test_a_bad_overlay_is_a_usage_error(gpufilter, content):
    if content:
        (gpufilter.folder / "logo").write_bytes(content)
    done = gpufilter("--overlay", "logo", stdin=encode(noise(2, 2)), status=2)
    assert done.stderr.startswith("gpufilter: --overlay 'logo': ")
