"""Colour that a file states otherwise than by a profile."""

import io
import struct
import zlib

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal
from image_files import chunk, chunks, png, rgb_profile
from metadata_files import (
    INTEROP,
    PHOTO,
    PICTURE,
    described,
    exif_of,
    need,
    opened,
    png_with,
    raw_profile,
    xmp_of,
    xmp_packet,
)
from program import built_with
from verdicts import converted, converted_with_warning, pixels

D65 = [0.3127, 0.329]
SRGB = [*D65, 0.64, 0.33, 0.3, 0.6, 0.15, 0.06]
P3 = [*D65, 0.68, 0.32, 0.265, 0.69, 0.15, 0.06]
ADOBE = [*D65, 0.64, 0.33, 0.21, 0.71, 0.15, 0.06]
BT2020 = [*D65, 0.708, 0.292, 0.17, 0.797, 0.131, 0.046]
ADOBE_FLAGS = {PHOTO: {0xA001: 0xFFFF, INTEROP: {1: "R03"}}}


def to_xyz(chromaticities):
    x, y = np.reshape(chromaticities, (4, 2)).T
    columns = np.stack([x, y, 1 - x - y]) / y
    return columns[:, 1:] * np.linalg.solve(columns[:, 1:], columns[:, 0])


def in_srgb(image, chromaticities, curve):
    matrix = np.linalg.solve(to_xyz(SRGB), to_xyz(chromaticities))
    return 255 * oracle.from_linear((curve(image / 255) @ matrix.T).clip(0, 1))


def gama(gamma):
    return chunk(b"gAMA", struct.pack(">I", round(100000 / gamma)))


def chrm(chromaticities):
    return chunk(b"cHRM", struct.pack(">8I", *(round(100000 * each) for each in chromaticities)))


def cicp(primaries, transfer, full_range=1):
    return chunk(b"cICP", bytes([primaries, transfer, 0, full_range]))


def power(gamma):
    return lambda x: x**gamma


def bt709(x):
    return np.where(x < 0.081, x / 4.5, ((x + 0.099) / 1.099) ** (1 / 0.45))


def narrow(x):
    return oracle.to_linear(((255 * x - 16) / 219).clip(0, 1))


ICCP = chunk(b"iCCP", b"p3\0\0" + zlib.compress(rgb_profile()))
TABLE = [round(65535 * (i / 255) ** 1.5) for i in range(256)]
STATEMENTS = {
    "gamma": (lambda: png_with(gama(1)), SRGB, power(1)),
    "chromaticities": (lambda: png_with(chrm(P3)), P3, oracle.to_linear),
    "both": (lambda: png_with(gama(1.8), chrm(ADOBE)), ADOBE, power(1.8)),
    "code points": (lambda: png_with(cicp(12, 13)), P3, oracle.to_linear),
    "points over profile": (lambda: png_with(cicp(9, 1), ICCP), BT2020, bt709),
    "profile over gamma": (lambda: png_with(gama(1), ICCP), P3, oracle.to_linear),
    "narrow range": (lambda: png_with(cicp(1, 13, 0)), SRGB, narrow),
    "profile in text": (lambda: png_with(raw_profile("icc", rgb_profile())), P3, oracle.to_linear),
    "jpeg flags": (lambda: described("jpeg", ADOBE_FLAGS), ADOBE, power(2.2)),
    "webp flag": (lambda: described("webp", {PHOTO: {0xA001: 2}}), ADOBE, power(2.2)),
    "exif gamma": (lambda: described("png", {PHOTO: {0xA500: 1.4}}), SRGB, power(1.4)),
    "tiff tags": (lambda: described("tiff", {301: TABLE, 318: D65, 319: P3[2:]}), P3, power(1.5)),
}


def assert_looks_like(actual, expected):
    """In light, since a gamut's edge makes small errors in the shadows look large."""
    difference = oracle.to_linear(actual / 255) - oracle.to_linear(expected / 255)
    assert np.abs(difference).max() < 0.012


def as_shown(file):
    """By Pillow's colour management."""
    image_cms = pytest.importorskip("PIL.ImageCms")
    picture = opened(file)
    source = io.BytesIO(picture.info["icc_profile"])
    return oracle.from_pillow(
        image_cms.profileToProfile(picture, source, image_cms.createProfile("sRGB"), 1, "RGB")
    )


@pytest.mark.parametrize("statement", STATEMENTS)
def test_it_is_carried_as_a_profile(gpufilter, statement):
    make, chromaticities, curve = STATEMENTS[statement]
    result = converted(gpufilter, make(), "-F jpeg -q 100")
    assert_close(oracle.decoded(result), oracle.decoded(make()).astype(float), tolerance=4)
    assert_looks_like(as_shown(result), in_srgb(oracle.decoded(result), chromaticities, curve))


@pytest.mark.parametrize("statement", STATEMENTS)
def test_it_is_converted(gpufilter, statement):
    need("lcms2")
    make, chromaticities, curve = STATEMENTS[statement]
    expected = in_srgb(oracle.decoded(make()), chromaticities, curve)
    for options in ["-F ppm", "--metadata exif -F png", "--to-srgb --metadata all -F png"]:
        result = converted(gpufilter, make(), options)
        assert_looks_like(oracle.decoded(result), expected)
    assert not {b"gAMA", b"cHRM", b"cICP", b"iCCP"} & set(dict(chunks(result)))
    assert_equal(pixels(gpufilter, result, "--to-srgb"), oracle.decoded(result))


def test_another_white_is_adapted(gpufilter):
    need("lcms2")
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 256, 1).repeat(3, axis=2)
    file = png(ramp, before=chrm([0.3457, 0.3585, 0.7347, 0.2653, 0.1596, 0.8404, 0.0366, 0.0001]))
    assert_close(pixels(gpufilter, file, "--to-srgb"), ramp.astype(float))


def test_grey(gpufilter):
    need("lcms2")
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
    file = png(ramp, before=gama(1))
    expected = 255 * oracle.from_linear(ramp / 255)
    assert_close(pixels(gpufilter, file, "--to-srgb"), expected)
    assert_close(
        as_shown(converted(gpufilter, file, "-F jpeg -q 100"))[:, 64:, :1], expected[:, 64:], 3
    )


@pytest.mark.parametrize(
    "tags",
    [
        gama(2.2) + chrm(SRGB),
        chunk(b"sRGB", b"\0") + gama(1),
        cicp(1, 13),
        cicp(2, 2),
        chrm([0] * 8),
    ],
    ids=["as written for srgb", "srgb chunk", "code points", "unspecified", "nonsense"],
)
def test_what_means_srgb_changes_nothing(gpufilter, tags):
    assert_equal(pixels(gpufilter, png_with(tags), "--to-srgb"), PICTURE)
    assert "icc_profile" not in opened(converted(gpufilter, png_with(tags), "-F jpeg")).info


def test_png_keeps_its_own_tags_and_programs_get_the_numbers(gpufilter):
    tags = [cicp(9, 16), chunk(b"mDCV", bytes(range(24))), chunk(b"cLLI", bytes(range(8))), gama(1)]
    file = png_with(*tags)
    result = converted(gpufilter, file, "")
    assert all(tag in result for tag in tags)
    assert b"iCCP" not in dict(chunks(result))
    assert_equal(oracle.decoded(result), PICTURE)
    assert_equal(pixels(gpufilter, file), PICTURE)


@pytest.mark.parametrize(
    ("transfer", "signals"), [(16, [0.348, 0.5807, 0.7518]), (18, [0.378, 0.75, 1])]
)
def test_hdr_is_tone_mapped_where_it_cannot_be_stated(gpufilter, transfer, signals):
    """Grey of 18 cd/m2 (PQ) or 26 (HLG), then 203 and 1000, by ITU-R BT.2408."""
    need("lcms2")
    image = np.round(np.array(signals) * 65535).astype(np.uint16).repeat(3).reshape(1, 3, 3)
    file = png(image.repeat(8, axis=0).repeat(8, axis=1), 16, before=cicp(9, transfer))
    result = converted(gpufilter, file, "-F jpeg -q 100")
    grey, white, peak = oracle.decoded(result)[4, 4::8, 1]
    assert abs(grey - 255 * oracle.from_linear(np.array(18 if transfer == 16 else 26) / 203)) < 2
    assert 235 < white < peak - 8
    assert "icc_profile" not in opened(result).info


def test_flags_are_corrected_with_the_pixels(gpufilter):
    need("lcms2", "expat")
    xmp = xmp_packet(
        'exif:ColorSpace="65535" p:ICCProfile="A"', p="http://ns.adobe.com/photoshop/1.0/"
    )
    result = converted(gpufilter, described("jpeg", ADOBE_FLAGS, xmp), "--to-srgb --metadata all")
    assert (exif_of(result)[0xA001], b"R03" in result) == (1, False)
    assert xmp_of(result) == {"ColorSpace": "1"}


def test_without_lcms2_the_colours_stay_with_a_warning(gpufilter):
    if built_with("lcms2"):
        pytest.skip("built with lcms2")
    result = converted_with_warning(gpufilter, png_with(gama(1)), "lcms2", "-F ppm")
    assert_equal(oracle.decoded(result), PICTURE)
