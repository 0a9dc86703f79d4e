"""Trimming, margins and crops by proportion, and the rounds in which a batch measures."""

import io
import json

import numpy as np
import oracle
import pytest
from arrays import (
    assert_equal,
    encode,
    filtered,
    filtered_all,
    flat,
    grey,
    layouts,
    load,
    noise,
    size_of,
    white_of,
)
from image_files import scene
from PIL import Image, ImageChops


def framed(image, top=3, bottom=500, left=70, right=1):
    sides = [(top, bottom), (left, right), (0, 0)]
    return np.pad(image, sides, constant_values=white_of(image.dtype))


def test_trim_finds_the_content(each_device):
    images = [(image / 2).astype(image.dtype) for image in layouts(301, 41)]
    results = filtered_all(each_device, [framed(image) for image in images], "--trim")
    for image, result in zip(images, results, strict=True):
        assert_equal(result, image)


def test_trim_of_a_jpeg_equals_pillows_box(each_device):
    file = oracle.saved(framed(scene(200, 100) // 2, 37, 51, 29, 44), "JPEG", quality=70)
    picture = Image.open(io.BytesIO(file))
    difference = ImageChops.difference(picture, Image.new("RGB", picture.size, (255, 255, 255)))
    box = difference.point(lambda level: level > 10).getbbox()
    assert_equal(filtered(each_device, file, "--trim"), oracle.from_pillow(picture.crop(box)))


@pytest.mark.parametrize(("option", "width"), [("=0%", 5), ("", 3), ("=20%", 1)])
def test_the_tolerance_includes_its_end(each_device, option, width):
    image = grey([[100, 101, 110, 151, 152, 89, 100]])
    assert size_of(filtered(each_device, image, f"--trim{option}")) == (width, 1)


def test_transparent_pixels_are_all_alike(each_device):
    image = noise(40, 30, 4)
    image[..., 3] = 0
    image[5:9, 20:33, 3] = 200
    assert_equal(filtered(each_device, image, "--trim"), image[5:9, 20:33])


def test_the_corner_is_that_of_the_upright_image(each_device):
    stored = grey([[9, 9, 9], [200, 200, 9], [200, 200, 9]])[::-1]
    file = oracle.saved(stored, "PNG", exif=oracle.exif_orientation(3))
    assert_equal(filtered(each_device, file, "--trim"), grey([[200, 200], [200, 200]]))


def test_a_blank_image_stays_whole_with_a_warning(each_device):
    image = flat(20, 10, [250, 250, 250])
    done = each_device("--trim", "-F", "npy", stdin=encode(image))
    assert "blank" in done.stderr
    assert_equal(load(io.BytesIO(done.stdout)), image)


def test_each_measuring_step_sees_the_result_of_the_last(each_device):
    inner = grey([[100, 110, 150]])
    image = framed(np.pad(inner, [(2, 2), (2, 2), (0, 0)], constant_values=10))
    for file in encode(image), oracle.saved(image, "PNG"):
        assert_equal(filtered(each_device, file, "--trim --trim --normalize"), grey([[0, 51, 255]]))


@pytest.mark.parametrize("steps", ["--trim -r 50%,100%", "-r 50%,100% --trim"])
def test_names_have_the_trimmed_size(each_device, steps):
    folder = each_device.folder
    (folder / "a.png").write_bytes(oracle.saved(framed(flat(40, 20, [0]), 4, 4, 4, 4), "PNG"))
    arguments = [*steps.split(), "-i", "box", "-o", "{stem}-{w}x{h}.npy", "a.png"]
    assert each_device(*arguments, "--dry-run").stdout.split()[2::3] == [
        b"a-20x10.npy",
        b"a-40x20.npy",
    ]
    each_device(*arguments)
    assert_equal(load(folder / "a-20x10.npy"), flat(20, 10, [0]))
    assert_equal(load(folder / "a-40x20.npy"), flat(40, 20, [0]))
    report = each_device(*arguments, "-n", "--report", "-").stdout.splitlines()
    assert [json.loads(line)["status"] for line in report] == ["skipped"] * 2


def test_names_with_a_size_do_not_stop_normalizing(each_device):
    each_device("--normalize", "-o", "{w}.npy", "-", stdin=encode(grey([[10, 11, 15]])))
    assert_equal(load(each_device.folder / "3.npy"), grey([[0, 51, 255]]))


def test_only_the_trimmed_size_must_suit_the_format(gpufilter):
    file = encode(framed(flat(8, 8, [0]), 1, 1, 70000, 1))
    assert size_of(oracle.decoded(gpufilter("--trim", "-F", "jpeg", stdin=file).stdout)) == (8, 8)


def test_frames_of_a_stream_are_measured_one_by_one(each_device):
    frames = [noise(10 + n, 30 - n) // 2 for n in range(12)]
    stream = b"".join(oracle.saved(framed(frame), "PNG") for frame in frames)
    done = each_device("--stream", "--trim", "-j4", "-F", "pam", stdin=stream)
    assert done.stdout == b"".join(encode(frame) for frame in frames)


def test_a_file_that_fails_while_it_is_measured_fails_alone(each_device):
    folder = each_device.folder
    file = oracle.saved(framed(noise(50, 50) // 2), "PNG")
    (folder / "cut.png").write_bytes(file[: len(file) // 2])
    (folder / "good.png").write_bytes(file)
    for template, name in ("a/{stem}.npy", "good.npy"), ("b/{stem}{w}.npy", "good50.npy"):
        done = each_device("--trim", "-j1", "-o", template, "cut.png", "good.png", status=1)
        assert done.stderr.count("cut.png") == 1
        assert [path.name for path in (folder / template[0]).iterdir()] == [name]


@pytest.mark.parametrize(("margin", "pixels"), [("0", 0), ("7", 7), ("10%", 5), ("2.9%", 1)])
def test_margin(each_device, margin, pixels):
    images = layouts(20, 50)
    results = filtered_all(each_device, images, f"--margin {margin}")
    for image, result in zip(images, results, strict=True):
        fill = white_of(image.dtype) if image.shape[2] % 2 else 0
        sides = [(pixels, pixels), (pixels, pixels), (0, 0)]
        assert_equal(result, np.pad(image, sides, constant_values=fill))


def test_colour_names_are_those_of_css(gpufilter):
    names = "white silver gray Grey black red maroon yellow olive lime green aqua teal blue navy"
    for name in [*names.split(), "fuchsia", "PURPLE"]:
        result = filtered(gpufilter, noise(1, 1), f"--margin 1 --background {name}")
        assert tuple(result[0, 0]) == Image.new("RGB", (1, 1), name).getpixel((0, 0))
    assert filtered(gpufilter, noise(1, 1), "--channels greya").shape == (1, 1, 2)


@pytest.mark.parametrize(
    ("options", "rows", "columns"),
    [
        ("-c 1:1", (0, 60), (20, 80)),
        ("-c 16:9 --gravity south", (4, 60), (0, 100)),
        ("-c 1:1.5 --gravity west", (0, 60), (0, 40)),
        ("-c 5:3", (0, 60), (0, 100)),
        ("-c 1000:1", (29, 30), (0, 100)),
    ],
)
def test_crop_by_proportion(gpufilter, options, rows, columns):
    image = noise(100, 60)
    assert_equal(filtered(gpufilter, image, options), image[slice(*rows), slice(*columns)])
