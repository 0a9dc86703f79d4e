"""Reading and writing TIFF."""

import io

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, encode, filtered_all, noise, white_of
from image_files import flip_byte, scene, tiff
from PIL import Image
from program import built_with
from verdicts import assert_refused, converted, pixels, pixels_with_warning

WHITE_IS_ZERO, GREY, RGB, CMYK, LAB = 0, 1, 2, 5, 8
EXTRA_SAMPLES, PREMULTIPLIED, STRAIGHT = 338, 1, 2


@pytest.fixture(autouse=True)
def _needs_libtiff():
    if not built_with("libtiff"):
        pytest.skip("built without libtiff")


def plain_tiff(image, **layout):
    channels = image.shape[2]
    tags = {} if channels % 2 else {EXTRA_SAMPLES: [STRAIGHT]}
    return tiff(image, GREY if channels < 3 else RGB, tags, **layout)


@pytest.mark.parametrize("planar", [False, True])
@pytest.mark.parametrize("tile", [None, (16, 32)])
@pytest.mark.parametrize("order", ["<", ">"])
def test_layouts(gpufilter, order, tile, planar):
    types = [np.uint8, np.uint16, np.float32]
    images = [noise(37, 43, channels, dtype) for channels in [1, 2, 3, 4] for dtype in types]
    files = [plain_tiff(image, tile=tile, planar=planar, order=order) for image in images]
    for actual, image in zip(filtered_all(gpufilter, files), images, strict=True):
        assert_equal(actual, image)


@pytest.mark.parametrize(
    ("mode", "compression", "result"),
    [
        ("RGB", "tiff_lzw", "RGB"),
        ("RGBA", "tiff_adobe_deflate", "RGBA"),
        ("L", "packbits", "L"),
        ("RGB", "jpeg", "RGB"),
        ("YCbCr", "jpeg", "RGB"),
        ("1", "group4", "L"),
        ("1", "raw", "L"),
        ("P", "tiff_lzw", "RGB"),
        ("CMYK", "tiff_lzw", "RGB"),
    ],
)
def test_what_pillow_writes(gpufilter, mode, compression, result):
    file = io.BytesIO()
    picture = oracle.to_pillow(scene(61, 47, 4 if mode == "RGBA" else 3))
    picture.convert(mode).save(file, "tiff", compression=compression)
    expected = oracle.from_pillow(Image.open(file).convert(result))
    assert_equal(pixels(gpufilter, file.getvalue()), expected)


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
def test_other_meanings_of_samples(gpufilter, dtype):
    white = white_of(dtype)
    image = noise(9, 8, 5, dtype)
    assert_equal(pixels(gpufilter, tiff(image[..., :1], WHITE_IS_ZERO)), white - image[..., :1])

    light = 1 - image / white
    expected = np.dstack([white * light[..., :3] * light[..., 3:4], image[..., 4]])
    actual = pixels(gpufilter, tiff(image, CMYK, {EXTRA_SAMPLES: [STRAIGHT]}))
    assert_close(actual, expected, tolerance=0.5)

    alpha = np.maximum(image[..., :4].max(axis=2, keepdims=True), 1)
    file = tiff(np.dstack([image[..., :3], alpha]), RGB, {EXTRA_SAMPLES: [PREMULTIPLIED]})
    expected = np.dstack([image[..., :3] / alpha * white, alpha])
    assert_close(pixels(gpufilter, file), expected, tolerance=0.501)


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_output_is_read_by_pillow(gpufilter, channels):
    image = scene(400, 300, channels)
    file = converted(gpufilter, encode(image), "-F tiff")
    assert len(file) < image.size
    assert_equal(oracle.decoded(file), image)


@pytest.mark.parametrize("dtype", [np.uint16, np.float32])
def test_deep_output_is_read_by_opencv(gpufilter, dtype):
    cv2 = pytest.importorskip("cv2")
    image = noise(33, 21, 3, dtype)
    gpufilter("-", "out.tif", stdin=encode(image))
    assert_equal(cv2.imread(str(gpufilter.folder / "out.tif"), -1)[..., ::-1], image)
    assert_equal(pixels(gpufilter, (gpufilter.folder / "out.tif").read_bytes()), image)


def test_many_pages_give_the_first(gpufilter):
    first = noise(9, 9)
    file = oracle.saved(first, "tiff", save_all=True, append_images=[Image.new("L", (4, 4))])
    assert_equal(pixels_with_warning(gpufilter, file, "only the first"), first)


def test_lost_data(gpufilter):
    image = noise(200, 200)
    file = oracle.saved(image, "tiff")
    cut = file[: len(file) // 2]
    assert_refused(gpufilter, cut, "truncated")
    kept = pixels_with_warning(gpufilter, cut, "truncated", "--tolerant")
    assert_equal(kept[:50], image[:50])
    for compression, junk in [("tiff_adobe_deflate", bytes(99)), ("jpeg", b"\xff\xd9")]:
        file = oracle.saved(image, "tiff", compression=compression)
        assert_refused(gpufilter, file[: len(file) // 2], "truncated")
        assert_refused(gpufilter, file[:3000] + junk + file[3000 + len(junk) :], "damaged TIFF")


def test_unsupported_kinds_are_named(gpufilter):
    image = noise(4, 4)
    for file, cause in [
        (tiff(image, 32845), "LogLuv"),
        (tiff(image.astype(np.float64), RGB, {339: [6] * 3}), "complex"),
        (tiff(image, RGB, {259: [999]}), "compression 999"),
        (tiff(image, RGB, {50706: [1, 4, 0, 0]}), "camera raw"),
        (tiff(image, RGB, {322: [65520], 323: [65520]}, tile=(16, 16)), "tiles"),
    ]:
        assert_refused(gpufilter, file, cause)


@pytest.mark.parametrize("order", "<>")
@pytest.mark.parametrize("dtype", ["i1", "i2", "i4", "u4", "f2", "f8"])
def test_other_samples_become_float_and_keep_their_values(gpufilter, dtype, order):
    values = (noise(9, 8).astype(int) - (0 if dtype == "u4" else 128)).astype(dtype)
    file = tiff(values, RGB, order=order, planar=order == ">")
    assert_equal(pixels(gpufilter, file), values.astype(np.float32))


def test_twelve_bits_are_scaled(gpufilter):
    packed = np.array([[[0xFF], [0xF8], [0x00]]], np.uint8)
    file = tiff(packed, GREY, {258: [12], 256: [2]})
    assert pixels(gpufilter, file).ravel().tolist() == [65535, round(0x800 * 65535 / 4095)]


def test_lab_and_ycbcr_become_rgb(gpufilter):
    white_and_red = np.array([[[255, 0, 0], [138, 81, 70]]], np.uint8)
    expected = np.array([[[255, 255, 255], [255, 0, 0]]], float)
    assert_close(pixels(gpufilter, tiff(white_and_red, LAB)), expected, tolerance=3)
    picture = Image.fromarray(scene(20, 13)).convert("YCbCr")
    file = tiff(np.asarray(picture), 6, {530: [1, 1]})
    assert_close(pixels(gpufilter, file), np.asarray(picture.convert("RGB"), float), tolerance=2)


@pytest.mark.parametrize("planar", [False, True])
def test_a_band_is_alpha_only_if_the_file_does_not_say_otherwise(gpufilter, planar):
    image = noise(9, 8, 5)
    assert_equal(pixels(gpufilter, tiff(image[..., :4], RGB, planar=planar)), image[..., :4])
    for kinds, kept in [([0], [0, 1, 2]), ([0, STRAIGHT], [0, 1, 2, 4])]:
        file = tiff(image[..., : 3 + len(kinds)], RGB, {EXTRA_SAMPLES: kinds}, planar=planar)
        assert_equal(pixels_with_warning(gpufilter, file, "bands"), image[..., kept])


def test_no_flipped_bit_in_deflated_data_passes(gpufilter, tmp_path):
    image = scene(64, 64)
    file = oracle.saved(image, "tiff", compression="tiff_adobe_deflate")
    for at in range(20, len(file) - 300, 61):
        (tmp_path / f"{at}.tif").write_bytes(flip_byte(file, at))
    gpufilter("-R", "-F", "npy", "-t", "out", ".", status=1)
    for path in (tmp_path / "out").iterdir():
        assert_equal(np.load(path), image)
