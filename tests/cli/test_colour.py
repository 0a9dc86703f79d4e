"""CMYK and colour profiles."""

import io
import zlib

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, load, noise, white_of
from image_files import (
    P3_PRIMARIES,
    SRGB_PRIMARIES,
    chunk,
    chunks,
    cmyk_profile,
    linear_grey_profile,
    png,
    profile,
    rgb_profile,
)
from PIL import Image
from program import built_with
from verdicts import assert_refused, converted, pixels, pixels_with_warning


@pytest.fixture
def _lcms2():
    if not built_with("lcms2"):
        pytest.skip("built without lcms2")


needs_lcms2 = pytest.mark.usefixtures("_lcms2")


def tagged_png(image, icc):
    return png(image, 8 * image.itemsize, before=chunk(b"iCCP", b"name\0\0" + zlib.compress(icc)))


def profile_of(file):
    return Image.open(io.BytesIO(file)).info.get("icc_profile")


def cmyk_jpeg(inks, **options):
    file = io.BytesIO()
    picture = Image.frombytes("CMYK", (inks.shape[1], inks.shape[0]), inks.tobytes())
    picture.save(file, "jpeg", quality=100, **options)
    return file.getvalue()


def p3_to_srgb(image):
    white = white_of(image.dtype)
    matrix = np.array(P3_PRIMARIES) @ np.linalg.inv(SRGB_PRIMARIES)
    light = oracle.to_linear(image[..., :3] / white) @ matrix
    return np.dstack([white * oracle.from_linear(light.clip(0, 1)), image[..., 3:]])


def by_pillow(picture):
    image_cms = pytest.importorskip("PIL.ImageCms")
    relative_colorimetric, black_point_compensation = 1, 0x2000
    source = io.BytesIO(picture.info["icc_profile"])
    target = image_cms.createProfile("sRGB")
    result = image_cms.profileToProfile(
        picture, source, target, relative_colorimetric, "RGB", flags=black_point_compensation
    )
    return oracle.from_pillow(result).astype(float)


@pytest.mark.parametrize("transform", [0, 2])
def test_cmyk_is_not_a_negative(each_device, transform):
    inks = np.array([[(0, 0, 0, 0), (255, 0, 0, 0), (0, 0, 0, 255)]], np.uint8)
    if transform == 2:
        # YCCK is the YCbCr of the inks taken as RGB; Pillow inverts what it is given.
        ycc = oracle.from_pillow(oracle.to_pillow(inks[..., :3]).convert("YCbCr"))
        inks = np.dstack([255 - ycc, inks[..., 3]])
    file = bytearray(cmyk_jpeg(inks.repeat(8, axis=0).repeat(8, axis=1)))
    file[file.index(b"Adobe") + 11] = transform
    result = oracle.decoded(each_device("-F", "png", "--flip", "v", stdin=bytes(file)).stdout)
    expected = np.array([(255, 255, 255), (0, 255, 255), (0, 0, 0)])
    assert_close(result[4, 4::8], expected, tolerance=2)


def test_cmyk_without_its_profile_equals_pillow(gpufilter):
    plain, tagged = (
        cmyk_jpeg(noise(256, 256, 4), icc_profile=icc) for icc in [None, cmyk_profile()]
    )
    expected = oracle.from_pillow(Image.open(io.BytesIO(plain)).convert("RGB"))
    assert_equal(pixels(gpufilter, plain), expected)
    result = converted(gpufilter, tagged, "--compat torchvision -F png")
    assert_equal(oracle.decoded(result), expected)
    assert profile_of(result) is None


@needs_lcms2
def test_cmyk_goes_through_its_profile(gpufilter):
    file = cmyk_jpeg(noise(32, 32, 4), icc_profile=cmyk_profile())
    result = converted(gpufilter, file, "-F png")
    assert_close(oracle.decoded(result), by_pillow(Image.open(io.BytesIO(file))), tolerance=2)
    assert profile_of(result) is None


@needs_lcms2
@pytest.mark.parametrize(
    "name", ["Channel_digital_image_CMYK_color", "rocket", "apple_gainmap_new"]
)
def test_real_profiles(gpufilter, corpus, name):
    file = corpus / "jpeg" / f"{name}.jpg"
    gpufilter("--to-srgb", file, "out.npy")
    assert_close(load(gpufilter.folder / "out.npy"), by_pillow(Image.open(file)), tolerance=2)


def test_a_profile_and_its_values_stay_in_step(each_device):
    patches = np.array([[(255, 0, 0), (240, 0, 0)]], np.uint8)
    file = tagged_png(patches.repeat(64, axis=0).repeat(64, axis=1), rgb_profile())
    for size in ["96x48", "64x32", "32x16"]:
        file = each_device("-r", size, stdin=file).stdout
    assert_equal(oracle.decoded(file)[8:9, 4::24], patches)
    assert profile_of(file) == rgb_profile()


@needs_lcms2
@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_to_srgb(gpufilter, dtype, channels):
    white = white_of(dtype)
    image = noise(900, 70, channels, dtype) // 3 + dtype(white // 3)
    actual = pixels(gpufilter, tagged_png(image, rgb_profile()), "--to-srgb -j 3")
    assert_close(actual, p3_to_srgb(image), tolerance=1 + white / 1000)
    assert_equal(actual[..., 3:], image[..., 3:])


@needs_lcms2
@pytest.mark.parametrize("options", ["--to-srgb", "--metadata none", "-F pnm"])
def test_a_dropped_profile_is_applied_first(gpufilter, options):
    image = noise(16, 16) // 3 + np.uint8(85)
    result = converted(gpufilter, tagged_png(image, rgb_profile()), options)
    assert_close(oracle.decoded(result), p3_to_srgb(image), tolerance=1.3)
    assert profile_of(result) is None


@needs_lcms2
def test_a_profile_is_never_written_beside_other_channels(gpufilter):
    ramp = np.arange(256, dtype=np.uint8).reshape(1, 256, 1)
    file = tagged_png(ramp, linear_grey_profile())
    assert profile_of(converted(gpufilter, file, "")) == linear_grey_profile()
    result = converted(gpufilter, file, "--channels rgb")
    assert_close(oracle.decoded(result), 255 * oracle.from_linear(ramp.repeat(3, axis=2) / 255))
    assert profile_of(result) is None
    file = tagged_png(noise(4, 4), rgb_profile())
    assert profile_of(converted(gpufilter, file, "--channels gray")) is None


@pytest.mark.parametrize("options", ["-F npy", "--compat opencv -F pnm"])
def test_values_for_programs_are_left_alone(gpufilter, options):
    image = noise(6, 6)
    assert converted(gpufilter, tagged_png(image, rgb_profile()), options).endswith(image.tobytes())


def test_an_srgb_profile_changes_nothing_and_needs_no_library(gpufilter):
    image = noise(64, 64)
    file = tagged_png(image, rgb_profile("any name", SRGB_PRIMARIES))
    result = converted(gpufilter, file, "--to-srgb")
    assert_equal(oracle.decoded(result), image)
    assert b"iCCP" not in dict(chunks(result))


@pytest.mark.parametrize("icc", [linear_grey_profile(), rgb_profile()[:200], b"junk"], ids=len)
def test_a_profile_that_cannot_be_the_images_is_dropped(gpufilter, icc):
    image = noise(6, 6)
    result = converted(gpufilter, tagged_png(image, icc), "")
    assert_equal(oracle.decoded(result), image)
    assert profile_of(result) is None


@needs_lcms2
def test_a_profile_without_its_tags_draws_a_warning(gpufilter):
    image = noise(6, 6)
    file = tagged_png(image, profile("empty", b"RGB ", {}))
    assert_equal(pixels_with_warning(gpufilter, file, "profile is damaged", "--to-srgb"), image)


def test_a_build_without_lcms2_says_so(gpufilter):
    if built_with("lcms2"):
        pytest.skip("built with lcms2")
    assert_refused(gpufilter, tagged_png(noise(4, 4), rgb_profile()), "lcms2", "--to-srgb")
    file = cmyk_jpeg(noise(8, 8, 4), icc_profile=cmyk_profile())
    expected = oracle.from_pillow(Image.open(io.BytesIO(file)).convert("RGB"))
    assert_equal(pixels_with_warning(gpufilter, file, "lcms2"), expected)
