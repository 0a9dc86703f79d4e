"""GIF and BMP, against Pillow."""

import io
import struct

import numpy as np
import oracle
import pytest
from animations import (
    assert_same_frames,
    delays_of,
    frames_of,
    moving_square,
    saved,
    split,
    whole_frames_apng,
)
from arrays import assert_equal, encode, noise
from image_files import scene
from metadata_files import need, opened
from PIL import Image
from verdicts import assert_refused, converted, pixels


def few_colours(frames):
    return [frame // 64 * 85 for frame in frames]


@pytest.mark.parametrize("mode", ["1", "L", "P", "RGB"])
def test_bmp_of_pillow(gpufilter, mode):
    file = io.BytesIO()
    picture = Image.fromarray(scene(33, 21)).convert(mode)
    picture.save(file, "bmp")
    assert_equal(
        pixels(gpufilter, file.getvalue(), "--channels rgb"), np.asarray(picture.convert("RGB"))
    )
    assert_refused(gpufilter, file.getvalue()[:-40], "truncated")
    assert_refused(gpufilter, file.getvalue(), "limit", "--max-pixels 600")


def bmp(width, height, bits, method, table, data):
    head = struct.pack(
        "<IiiHHI12xII", 40, width, height, 1, bits, method, len(table) // 4 * (bits <= 8), 0
    )
    start = 14 + len(head) + len(table)
    return b"BM" + struct.pack("<I4xI", start + len(data), start) + head + table + data


def test_bmp_with_runs_and_bit_fields(gpufilter):
    table = bytes([0, 0, 255, 0, 0, 255, 0, 0, 255, 0, 0, 0])
    runs = bytes([4, 1, 0, 0, 0, 3, 2, 0, 1, 0, 1, 2, 0, 1])
    colours = np.eye(3, dtype=np.uint8) * 255
    assert_equal(pixels(gpufilter, bmp(4, 2, 8, 1, table, runs)), colours[[[2, 0, 1, 2], [1] * 4]])
    masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
    top_down = bmp(2, -2, 16, 3, masks, struct.pack("<4H", 0xF800, 0x7E0, 0x1F, 0xF800))
    assert_equal(pixels(gpufilter, top_down), colours[[[0, 1], [2, 0]]])


@pytest.mark.parametrize("channels", [1, 3, 4])
def test_bmp_is_read_by_pillow(gpufilter, channels):
    image = noise(33, 21, channels)
    assert_equal(oracle.decoded(converted(gpufilter, encode(image), "-F bmp")), image)


@pytest.mark.parametrize("disposal", [1, 2, 3])
def test_gif_of_pillow(gpufilter, disposal):
    need("giflib")
    file = saved(
        few_colours(moving_square()), "GIF", disposal=[1] + [disposal] * 4, duration=70, loop=3
    )
    assert_same_frames(split(gpufilter, file, "--channels rgb"), frames_of(file, "RGB"))
    again = converted(gpufilter, file, "--flip h")
    assert (delays_of(again), opened(again).info["loop"]) == ([70] * 5, 3)
    assert_refused(gpufilter, file[:400], "truncated")
    assert_refused(gpufilter, file, "limit", "--max-pixels 600")


def test_a_gif_of_few_colours_is_exact(gpufilter):
    need("giflib")
    frames = few_colours(moving_square(channels=4))
    for number, frame in enumerate(frames):
        frame[..., 3] = 0
        frame[number : number + 20, 4 * number : 4 * number + 20, 3] = 255
    file = converted(gpufilter, whole_frames_apng(frames), "-F gif")
    assert_same_frames(frames_of(file, "RGBA"), frames)


def test_what_stands_still_in_a_gif_does_not_flicker(gpufilter):
    need("giflib")
    file = converted(gpufilter, whole_frames_apng(moving_square(5, 96, 64)), "-r 75% -F gif")
    first, *others = frames_of(file, "RGB")
    assert len(others) == 4
    assert all(np.array_equal(frame[20:], first[20:]) for frame in others)


def test_gif_keeps_indices(gpufilter):
    need("giflib")
    mask = Image.fromarray(noise(20, 10, 1)[..., 0] % 7, "P")
    mask.putpalette(bytes(range(21)))
    file = io.BytesIO()
    mask.save(file, "png")
    gif = converted(gpufilter, file.getvalue(), "--keep-palette -F gif")
    assert np.array_equal(opened(gif), mask)
    assert_equal(pixels(gpufilter, gif, "--keep-palette")[..., 0], np.asarray(mask))


def test_public_files(gpufilter, corpus):
    need("giflib")
    for path in (corpus / "formats/bmp").glob("pal*"):
        expected = np.asarray(Image.open(path).convert("RGB"))
        assert_equal(pixels(gpufilter, path.read_bytes(), "--channels rgb"), expected)
    for name in ["cogs", "dispose_none", "interlaced", "rotating-squares"]:
        data = (corpus / f"formats/gif/{name}.gif").read_bytes()
        assert_same_frames(split(gpufilter, data, "--channels rgba"), frames_of(data, "RGBA"))
