"""Reading and writing PNG."""

import importlib
import io
import struct
import sys
import zlib

import numpy as np
import oracle
import pytest
from arrays import assert_equal, encode, filtered_all, load, noise
from image_files import chunk, chunks, flip_byte, png, png_head, scene
from PIL import Image, ImageDraw
from program import ROOT
from verdicts import assert_refused, converted, pixels, pixels_with_warning

SIZES = [(1, 1), (2, 3), (5, 4), (9, 9), (37, 21)]


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_each_colour_type_and_filter(gpufilter, dtype, interlaced):
    images = [noise(*size, channels, dtype) for size in SIZES for channels in [1, 2, 3, 4]]
    files = [png(image, 8 * image.itemsize, interlaced, piece=7) for image in images]
    for actual, image in zip(filtered_all(gpufilter, files), images, strict=True):
        assert_equal(actual, image)


@pytest.mark.parametrize("interlaced", [False, True])
@pytest.mark.parametrize("bits", [1, 2, 4, 8])
def test_few_bits_palettes_and_their_transparency(gpufilter, bits, interlaced):
    index = noise(19, 11, 1) >> (8 - bits)
    grey = index * np.uint8(255 // (2**bits - 1))
    table = noise(2**bits, 1, 4)[0]
    table[-1, 3] = 255
    palette = chunk(b"PLTE", table[:, :3].tobytes())
    cases = [
        (b"", grey),
        (chunk(b"tRNS", b"\0\1"), np.dstack([grey, np.uint8(255) * (index != 1)])),
        (palette, table[index[..., 0], :3]),
        (palette + chunk(b"tRNS", table[:-1, 3].tobytes()), table[index[..., 0]]),
    ]
    files = [png(index, bits, interlaced, before) for before, _ in cases]
    for actual, (_, expected) in zip(filtered_all(gpufilter, files), cases, strict=True):
        assert_equal(actual, expected)


@pytest.mark.parametrize("channels", [1, 3])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_a_transparent_colour(gpufilter, dtype, channels):
    image = noise(8, 8, channels, dtype)
    image[1, 0] = image[0, 0]
    image[1, 0, -1] ^= 1
    key = chunk(b"tRNS", image[0, 0].astype(">u2").tobytes())
    alpha = dtype(np.iinfo(dtype).max) * (image != image[0, 0]).any(axis=2)
    actual = pixels(gpufilter, png(image, 8 * image.itemsize, before=key))
    assert_equal(actual, np.dstack([image, alpha]))


def test_pngsuite(gpufilter, corpus):
    cv2 = pytest.importorskip("cv2")
    files = sorted(corpus.glob("pngsuite/[!x]*.png"))
    assert len(files) > 150
    gpufilter("-t", ".", "-F", "npy", "--channels", "rgba", "--no-orient", *files)
    for file in files:
        expected = np.atleast_3d(cv2.imread(str(file), cv2.IMREAD_UNCHANGED))
        white = np.iinfo(expected.dtype).max
        alpha = np.full_like(expected[..., :1], white)
        key = dict(chunks(file.read_bytes())).get(b"tRNS")
        if expected.shape[2] == 4:
            alpha = expected[..., 3:]
        elif key:  # OpenCV ignores it for grey
            scale = white // (2 ** int(file.stem[-2:]) - 1)
            alpha[expected == int.from_bytes(key, "big") * scale] = 0
        colour = expected[..., [0, 0, 0] if expected.shape[2] == 1 else [2, 1, 0]]
        actual = load(gpufilter.folder / f"{file.stem}.npy")
        assert_equal(actual, np.dstack([colour, alpha]), file.name)


def test_pngsuite_corrupt_files(gpufilter, corpus):
    files = sorted(corpus.glob("pngsuite/x*.png"))
    assert len(files) == 14
    done = gpufilter("-t", "out", *files, status=1)
    assert all(f"{file}: " in done.stderr for file in files)
    assert not list(gpufilter.folder.glob("out/*"))


# The larger goes through several blocks, and through ISA-L where that is built in.
@pytest.fixture(scope="module", params=[(40, 30), (700, 600)], ids=["small", "large"])
def sample(request):
    image = noise(*request.param)
    return image, chunks(png(image))[1][1]


def assemble(image, *pieces):
    data = b"".join(chunk(b"IDAT", piece) for piece in pieces)
    return png_head(image.shape[1], image.shape[0]) + data + chunk(b"IEND")


def test_quirks_that_lose_nothing(gpufilter, sample):
    image, data = sample
    file = assemble(image, data)
    bad_note = flip_byte(chunk(b"tEXt", b"a\0b"), -1)
    bad_profile = chunk(b"iCCP", b"name\0\0not deflated")
    quirky = [
        file[:-12],
        file + b"trailing data",
        file[:-12] + b"someLONGwords",
        file[:33] + bad_note + bad_profile + chunk(b"abCd") + file[33:-12] + bad_note + file[-12:],
        assemble(image, b"", data[:1], b"", data[1:-2], data[-2:], b""),
        assemble(image, data + b"surplus"),
        assemble(image, data[:-4]),
        assemble(image, data[:-4])[:-12],
        assemble(image, b"\x08\x1d" + data[2:]),  # states too small a window
        assemble(image, zlib.compress(zlib.decompress(data) + bytes(5000), 1)),
    ]
    for each in quirky:
        assert_equal(pixels(gpufilter, each), image)


def test_lost_data_fails(gpufilter, sample):
    image, data = sample
    file = assemble(image, data)
    rows = zlib.decompress(data)
    for damaged, cause in [
        (file[:20], "truncated"),
        (file[: len(file) // 2], "truncated"),
        (file[:-14], "truncated"),
        (flip_byte(file, 30), "CRC"),
        (flip_byte(file, -13), "CRC"),
        (assemble(image, flip_byte(data, -1)), "bad compressed data"),
        (assemble(image, data[:-4], flip_byte(data[-4:], 0)), "bad compressed data"),
        (assemble(image, data[:-50]), "not enough image data"),
        (assemble(image, zlib.compress(rows[:-1], 1)), "not enough image data"),
        (assemble(image, zlib.compress(b"\5" + rows[1:], 1)), "filter"),
        (file[:33] + chunk(b"ABCD") + file[33:], "critical"),
    ]:
        assert_refused(gpufilter, damaged, cause)


def test_tolerant_keeps_the_rows_that_are_there(gpufilter, sample):
    image, data = sample
    file = assemble(image, data)
    kept = pixels_with_warning(gpufilter, file[: len(file) // 2], "truncated", "--tolerant")
    assert_equal(kept[: len(image) // 3], image[: len(image) // 3])
    assert not kept[-len(image) // 3 :].any()
    bad_checksum = flip_byte(assemble(image, data[:100], data[100:]), 33 + 8 + 100)
    assert_equal(pixels_with_warning(gpufilter, bad_checksum, "CRC", "--tolerant"), image)


@pytest.mark.parametrize("interlaced", [False, True])
def test_files_that_are_not_plain_get_the_same_verdicts(gpufilter, interlaced):
    index = noise(40, 30, 1)
    table = noise(256, 1)[0]
    image = table[index[..., 0]]
    file = png(index, 8, interlaced, chunk(b"PLTE", table.tobytes()))
    data = dict(chunks(file))[b"IDAT"]
    head = file[: file.index(b"IDAT") - 4]
    for whole in [data, data[:-4], data + b"surplus"]:
        assert_equal(pixels(gpufilter, head + chunk(b"IDAT", whole)), image)
    assert_refused(gpufilter, head + chunk(b"IDAT", flip_byte(data, -1)), "bad compressed data")
    for damaged, cause in [(flip_byte(file, -13), "CRC"), (file[:-14], "truncated")]:
        assert_refused(gpufilter, damaged, cause)
        assert_equal(pixels_with_warning(gpufilter, damaged, cause, "--tolerant"), image)
    kept = pixels_with_warning(gpufilter, file[:-300], "truncated", "--tolerant")
    assert_equal(kept[:10], image[:10])


def test_tolerant_fills_in_from_the_early_passes(gpufilter):
    image = noise(32, 32).repeat(2, axis=0).repeat(2, axis=1)
    file = png(image, interlaced=True, level=0)
    cut = file[: len(file) // 2]
    assert_refused(gpufilter, cut, "truncated")
    assert_equal(pixels_with_warning(gpufilter, cut, "truncated", "--tolerant"), image)


def test_an_animation_gives_its_first_frame(gpufilter):
    first, second = noise(9, 9), noise(9, 9, seed=1)
    file = oracle.saved(first, "png", save_all=True, append_images=[oracle.to_pillow(second)])
    assert_equal(pixels_with_warning(gpufilter, file, "only the first"), first)


def screenshot():
    picture = Image.new("RGB", (900, 500), (250, 245, 230))
    for line in range(0, 500, 14):
        ImageDraw.Draw(picture).text((9, line), f"{line**3} quick brown foxes " * 4, (0, 40, 90))
    return oracle.from_pillow(picture)


CONTENTS = {
    "photo": lambda: scene(800, 700),
    "screenshot": screenshot,
    "pattern": lambda: np.tile(noise(7, 5), (100, 100, 1)),
    "few colours": lambda: noise(16, 1)[0][scene(600, 400, 1)[..., 0] // 16],
    "noise": lambda: noise(600, 500, 4),
    "column": lambda: noise(1, 300_000, 2),
    "pixel": lambda: noise(1, 1, 1),
}


@pytest.mark.parametrize("content", CONTENTS)
def test_output_is_lossless_and_the_same_for_any_number_of_threads(gpufilter, content):
    image = CONTENTS[content]()
    file = converted(gpufilter, encode(image), "-F png -j 1")
    assert converted(gpufilter, encode(image), "-F png -j 5") == file
    assert_equal(oracle.decoded(file), image)
    rows = zlib.decompress(b"".join(data for kind, data in chunks(file) if kind == b"IDAT"))
    assert len(rows) == image.size + len(image)


@pytest.mark.parametrize("content", ["photo", "screenshot", "pattern", "few colours", "noise"])
def test_output_is_about_as_small_as_pillows(gpufilter, content):
    image = CONTENTS[content]()
    size = len(converted(gpufilter, encode(image), "-F png"))
    assert size < 1.1 * len(oracle.saved(image, "png")) + image.size / 200


def test_compression_levels(gpufilter):
    image = screenshot()
    files = [converted(gpufilter, encode(image), f"-F png --compression {n}") for n in [0, 1, 9]]
    assert len(files[0]) > image.size > len(files[1]) > len(files[2])
    for file in files:
        assert_equal(oracle.decoded(file), image)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_sixteen_bit_output(gpufilter, channels):
    image = noise(400, 300, channels, np.uint16)
    file = converted(gpufilter, encode(image), "-F png")
    assert struct.unpack_from("BB", file, 24) == (16, [0, 4, 2, 6][channels - 1])
    assert_equal(pixels(gpufilter, file), image)
    if channels == 1:
        assert np.array_equal(Image.open(io.BytesIO(file)), image[..., 0])


@pytest.mark.parametrize("size", [(400, 270), (1100, 900)])
def test_no_kind_of_content_is_much_larger_than_from_pillow(gpufilter, tmp_path, size):
    sys.path.append(str(ROOT / "tests/bench"))
    contents = importlib.import_module("png_contents").CONTENTS
    photo = Image.fromarray(scene(*size))
    for name, make in contents.items():
        make(photo).save(tmp_path / f"{name}.png")
    gpufilter("-R", "-t", "out", ".")
    for theirs in tmp_path.glob("*.png"):
        ours = tmp_path / "out" / theirs.name
        assert np.array_equal(Image.open(ours), Image.open(theirs)), theirs.stem
        assert ours.stat().st_size <= 1.3 * theirs.stat().st_size, theirs.stem
