"""Orientation, and what --metadata keeps."""

import io
import struct

import numpy as np
import oracle
import pytest
from arrays import assert_equal, load, noise
from image_files import chunk, chunks, exif_with_thumbnail, png, rgb_profile
from metadata_files import need
from PIL import Image, ImageOps
from program import built_with
from sampled_jpeg import segment
from verdicts import converted, pixels

ORIENTATION, ARTIST, EXIF_DIRECTORY, PIXEL_WIDTH, PIXEL_HEIGHT = (
    0x112,
    0x13B,
    0x8769,
    0xA002,
    0xA003,
)
XMP = b'<x:xmpmeta tiff:Orientation="6"><tiff:Orientation>6</tiff:Orientation>6</x:xmpmeta>'
QUADRANTS = np.array([[(255, 0, 0), (0, 255, 0)], [(0, 0, 255), (255, 255, 0)]], np.uint8)
UPRIGHT = QUADRANTS.repeat(32, axis=0).repeat(48, axis=1)
# What undoes each tag: a transposition, then mirrors across and down.
STORED = {
    tag: (UPRIGHT.swapaxes(0, 1) if tag > 4 else UPRIGHT)[::down, ::across]
    for tag, (across, down) in enumerate(
        [(1, 1), (-1, 1), (-1, -1), (1, -1), (1, 1), (1, -1), (-1, -1), (-1, 1)], 1
    )
}


@pytest.fixture(params=["jpeg", "png", "webp", "tiff"])
def file_format(request):
    if request.param in {"webp", "tiff"} and not built_with(f"lib{request.param}"):
        pytest.skip(f"built without lib{request.param}")
    return request.param


def opened(file):
    return Image.open(io.BytesIO(file))


def assert_upright(image):
    assert image.shape == UPRIGHT.shape
    assert np.abs(image[16::32, 24::48].astype(int) - QUADRANTS).max() < 16


def with_segments(*segments):
    file = oracle.saved(STORED[6], "jpeg", dpi=(300, 150))
    return file[:20] + b"".join(segment(0xE1, data) for data in segments) + file[20:]


def described_jpeg():
    exif = Image.Exif()
    exif.update(
        {ORIENTATION: 6, ARTIST: "Ada", EXIF_DIRECTORY: {PIXEL_WIDTH: 64, PIXEL_HEIGHT: 96}}
    )
    return with_segments(exif.tobytes(), b"http://ns.adobe.com/xap/1.0/\0" + XMP)


def test_orientation_is_applied_once(each_device, file_format):
    names = [f"{tag}.{file_format}" for tag in STORED]
    for name, (tag, stored) in zip(names, STORED.items(), strict=True):
        file = oracle.saved(stored, file_format, exif=oracle.exif_orientation(tag))
        (each_device.folder / name).write_bytes(file)
    each_device("--metadata", "all", "-t", "once", *names)
    each_device("--metadata", "all", "-R", "-t", "twice", "once")
    for path in [
        each_device.folder / folder / name for folder in ["once", "twice"] for name in names
    ]:
        assert_upright(oracle.decoded(path.read_bytes()))
        assert Image.open(path).getexif().get(ORIENTATION, 1) == 1


def test_the_corpus_comes_out_upright(gpufilter, corpus):
    files = sorted(corpus.glob("orientation/*.jpg"))
    assert len(files) == 8
    gpufilter("-t", ".", "-F", "npy", *files)
    for file in files:
        expected = oracle.from_pillow(ImageOps.exif_transpose(Image.open(file)))
        assert np.array_equal(load(gpufilter.folder / f"{file.stem}.npy"), expected), file.name


@pytest.mark.parametrize("order", ["<", ">"])
def test_the_thumbnail_has_no_say_and_is_not_kept(gpufilter, order):
    thumbnail = b"what was cropped away"
    file = with_segments(b"Exif\0\0" + exif_with_thumbnail(None, 6, thumbnail, order))
    assert_equal(pixels(gpufilter, file), oracle.decoded(file))
    file = with_segments(b"Exif\0\0" + exif_with_thumbnail(6, 3, thumbnail, order))
    result = converted(gpufilter, file, "--metadata all")
    assert_upright(oracle.decoded(result))
    assert opened(result).getexif()[ORIENTATION] == 1
    assert thumbnail not in result


def test_exif_after_the_pixels_of_a_png(gpufilter):
    file = png(STORED[8], after=chunk(b"eXIf", oracle.exif_orientation(8)[6:]))
    assert_equal(pixels(gpufilter, file), UPRIGHT)


@pytest.mark.parametrize("rule", ["icc", "all", "none"])
def test_no_orient_keeps_the_tag(gpufilter, file_format, rule):
    need(*["expat"] * (rule == "all"))
    result = converted(
        gpufilter, described_jpeg(), f"--no-orient --metadata {rule} -F {file_format}"
    )
    assert opened(result).getexif()[ORIENTATION] == 6
    assert pixels(gpufilter, result, "--no-orient").shape == STORED[6].shape
    assert_upright(pixels(gpufilter, result))
    assert (XMP in result) == (rule == "all")


def test_all_keeps_descriptions_and_makes_them_true(gpufilter, file_format):
    need("expat")
    result = converted(gpufilter, described_jpeg(), f"--metadata all -r 50% -F {file_format}")
    back = converted(gpufilter, result, "--metadata all -F jpeg")
    for file in [result, back]:
        assert XMP.replace(b"6", b"1", 2) in file
        if file_format != "webp":
            assert opened(file).info["dpi"] == pytest.approx((150, 300), abs=0.02)
        if file_format != "tiff":
            exif = opened(file).getexif()
            assert (exif[ORIENTATION], exif[ARTIST]) == (1, "Ada")
            assert exif.get_ifd(EXIF_DIRECTORY) == {PIXEL_WIDTH: 48, PIXEL_HEIGHT: 32}


@pytest.mark.parametrize("options", ["", "--metadata none"])
def test_descriptions_are_dropped_by_default(gpufilter, file_format, options):
    result = converted(gpufilter, described_jpeg(), f"{options} -F {file_format}")
    assert b"Ada" not in result
    assert b"xmpmeta" not in result


def test_a_large_profile_passes_through_each_format(gpufilter, file_format):
    profile = rgb_profile(padding=150_000)
    source = oracle.saved(noise(8, 8), file_format, icc_profile=profile)
    assert opened(converted(gpufilter, source, "-r 4x4")).info["icc_profile"] == profile


def test_parts_of_a_jpeg_profile_in_any_order(gpufilter):
    profile = rgb_profile()
    second = segment(0xE2, b"ICC_PROFILE\0\2\2" + profile[200:])
    first = segment(0xE2, b"ICC_PROFILE\0\1\2" + profile[:200])
    file = oracle.saved(noise(8, 8), "jpeg")
    for parts, expected in [(second + first, profile), (first, None), (first + first, None)]:
        result = converted(gpufilter, file[:2] + parts + file[2:], "-F png")
        assert opened(result).info.get("icc_profile") == expected


def test_png_colour_chunks(gpufilter):
    need("lcms2")
    colour = {
        b"gAMA": struct.pack(">I", 45455),
        b"cHRM": bytes(range(32)),
        b"sRGB": b"\1",
        b"cICP": b"\x0c\x0d\0\1",
    }
    before = b"".join(chunk(*item) for item in colour.items()) + chunk(b"tIME", bytes(7))
    file = png(noise(4, 4), before=before)
    for rule, expected in [("icc", colour), ("all", colour), ("none", {})]:
        found = chunks(converted(gpufilter, file, f"--metadata {rule}"))
        assert {kind: data for kind, data in found if kind[:1].islower()} == expected


def test_info_tells_what_the_file_holds(gpufilter):
    options = {"icc_profile": rgb_profile("Tab\there"), "exif": oracle.exif_orientation(6)}
    oracle.to_pillow(noise(5, 3)).save(gpufilter.folder / "a", "png", **options)
    Image.new("CMYK", (4, 2)).save(gpufilter.folder / "b", "jpeg")
    Image.new("1", (4, 2)).save(gpufilter.folder / "c", "png")
    assert gpufilter("--info", "a", "b", "c").stdout.decode().splitlines() == [
        "a\tpng\t3x5\t3\t8\t6\tTab?here",
        "b\tjpeg\t4x2\t4\t8\t1\t-",
        "c\tpng\t4x2\t1\t1\t1\t-",
    ]
