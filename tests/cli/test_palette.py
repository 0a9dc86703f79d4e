"""Palettes and 1-bit images."""

import io
import shutil
import subprocess

import numpy as np
import pytest
from arrays import assert_equal, encode, noise
from image_files import scene
from PIL import Image, ImageCms
from program import built_with
from scipy import ndimage

TIFF = pytest.param(
    "tiff", marks=pytest.mark.skipif(not built_with("libtiff"), reason="no libtiff")
)


def opened(done):
    assert done.stderr == ""
    return Image.open(io.BytesIO(done.stdout))


def quantised(program, image, *options):
    result = opened(program(*options, "-F", "png", stdin=encode(image)))
    assert result.mode == "P"
    return np.array(result.convert("RGBA"))


def psnr(a, b):
    return 10 * np.log10(255**2 / np.mean((a.astype(float) - b) ** 2))


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("count", [2, 3, 16, 17, 256])
def test_an_image_of_few_colours_keeps_them(gpufilter, count, channels):
    colours = noise(count, 1, channels)[0] | 1
    image = colours[noise(37, 23, 1)[..., 0].astype(int) % count]
    expected = np.array(Image.fromarray(image.squeeze()).convert("RGBA"))
    assert_equal(quantised(gpufilter, image, "--colors", count), expected)


@pytest.mark.parametrize("count", [2, 16, 256])
def test_without_dither_each_pixel_takes_its_nearest_colour(gpufilter, count):
    image = noise(70, 50)
    result = quantised(gpufilter, image, "--colors", count, "--no-dither")[..., :3].astype(int)
    colours = np.unique(result.reshape(-1, 3), axis=0)
    assert len(colours) == count
    least = ((image[:, :, None] - colours) ** 2).sum(-1).min(-1)
    assert_equal(((image - result) ** 2).sum(-1), least)


def test_the_palette_beats_a_median_cut(gpufilter):
    image = scene(200, 150)
    theirs = Image.fromarray(image).quantize(64, dither=Image.Dither.NONE).convert("RGB")
    ours = quantised(gpufilter, image, "--colors", 64, "--no-dither")[..., :3]
    assert psnr(ours, image) > psnr(np.array(theirs), image)


def test_dithering_hides_the_bands_of_a_gradient(gpufilter):
    ramp = np.tile(np.arange(256, dtype=np.uint8), (64, 1))[..., None]

    def seen_from_afar(*options):
        result = quantised(gpufilter, ramp, "--colors", 8, *options)[..., 0].astype(float)
        return np.abs(ndimage.uniform_filter(result - ramp[..., 0], 7))[:, 20:-20].mean()

    assert seen_from_afar() < seen_from_afar("--no-dither") / 2


def test_opaque_and_invisible_pixels_stay_so(gpufilter):
    image = noise(90, 60, 4)
    image[:20, :, 3], image[40:, :, 3] = 0, 255
    alpha = quantised(gpufilter, image, "--colors", 32)[..., 3]
    for value in (0, 255):
        assert_equal(alpha == value, image[..., 3] == value)
    assert np.corrcoef(alpha[20:40].ravel(), image[20:40, :, 3].ravel())[0, 1] > 0.7


def test_a_few_visible_pixels_in_a_large_image(gpufilter):
    image = np.zeros((1100, 1000, 4), np.uint8)
    image[500:503, 7] = [[255, 0, 0, 255], [0, 0, 250, 255], [0, 0, 252, 255]]
    result = quantised(gpufilter, image, "--colors", 3, "--no-dither")
    assert np.abs(result.astype(int) - image).max() == 1


def test_the_same_file_on_any_device_and_threads(each_device, gpufilter):
    options, image = ["-r", "150%", "--colors", 100, "-F", "png"], encode(noise(90, 70, 4))
    plain = gpufilter(*options, "-j1", "--simd", "none", stdin=image)
    assert each_device(*options, "-j4", stdin=image).stdout == plain.stdout


@pytest.mark.skipif(not shutil.which("pngquant"), reason="no pngquant")
@pytest.mark.parametrize(("ours", "theirs"), [([], []), (["--no-dither"], ["--nofs"])])
def test_as_good_and_as_small_as_pngquant(gpufilter, corpus, ours, theirs):
    photo = (corpus / "photos/kodim23.png").read_bytes()
    peer = subprocess.run(["pngquant", *theirs, "-"], input=photo, capture_output=True, check=True)
    files = [photo, gpufilter("--colors", 256, *ours, stdin=photo).stdout, peer.stdout]
    original, actual, expected = (np.array(Image.open(io.BytesIO(f)).convert("RGB")) for f in files)
    assert psnr(actual, original) > psnr(expected, original) - 0.5
    assert len(files[1]) < 1.07 * len(files[2])


def mask(classes=21, **options):
    """Classes 1 and 2 have one colour, so only the indices tell them apart."""
    indices = noise(41, 30, 1)[..., 0] % classes
    colours = noise(classes, 1)[0]
    colours[2] = colours[1]
    image = Image.fromarray(indices, "P")
    image.putpalette(colours.tobytes())
    file = io.BytesIO()
    image.save(file, "png", **options)
    return image, file.getvalue()


@pytest.mark.parametrize("classes", [3, 9, 21])
@pytest.mark.parametrize("name", ["png", TIFF, "npy"])
def test_indices_are_kept(each_device, name, classes):
    image, file = mask(classes)
    done = each_device("--keep-palette", "-r", "17x50", "--flip", "h", "-F", name, stdin=file)
    result = np.load(io.BytesIO(done.stdout)) if name == "npy" else opened(done)
    assert_equal(np.array(result), np.array(image.resize((17, 50), Image.NEAREST))[:, ::-1])
    assert name == "npy" or result.getpalette()[: 3 * classes] == image.getpalette()[: 3 * classes]


def test_a_kept_palette_keeps_its_alpha_and_profile(gpufilter):
    profile = ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes()
    _, file = mask(transparency=bytes([255, 0, 77]), icc_profile=profile)
    result = opened(gpufilter("--keep-palette", stdin=file))
    assert result.info["transparency"] == bytes([255, 0, 77])
    assert result.info["icc_profile"] == profile


@pytest.mark.parametrize(("options", "index"), [([], 0), (["--background", "white"], 255)])
def test_padding_is_an_index(gpufilter, options, index):
    image, file = mask(3)
    done = gpufilter("--keep-palette", "-r", "41x34", "-m", "pad", *options, stdin=file)
    expected = np.pad(np.array(image), ((2, 2), (0, 0)), constant_values=index)
    assert_equal(np.array(opened(done)), expected)


@pytest.mark.parametrize("name", ["png", "pbm", "pnm", TIFF])
@pytest.mark.parametrize(("dtype", "half"), [(np.uint8, 127), (np.uint16, 32767)])
def test_one_bit_is_white_above_half(gpufilter, name, dtype, half):
    image = noise(43, 9, 1, dtype)
    image[0, :2, 0] = half, half + 1
    result = opened(gpufilter("--depth", 1, "-F", name, stdin=encode(image)))
    assert result.mode == "1"
    assert name != "tiff" or result.info["compression"] == "group4"
    assert_equal(np.array(result), image[..., 0] > half)


def test_pbm_needs_no_depth_and_flattens_alpha(gpufilter, tmp_path):
    image = np.array([[[0, 0, 0, 0], [0, 0, 0, 255], [0, 255, 0, 255]]], np.uint8)
    gpufilter("-", "out.pbm", stdin=encode(image))
    assert (tmp_path / "out.pbm").read_bytes() == b"P4\n3 1\n\x40"


@pytest.mark.skipif(not built_with("libtiff"), reason="no libtiff")
@pytest.mark.parametrize(
    ("method", "tag"), [("none", 1), ("lzw", 5), ("deflate", 8), ("zstd", 50000), ("jpeg", 7)]
)
@pytest.mark.parametrize("mode", ["L", "RGB"])
def test_tiff_compression(gpufilter, method, tag, mode):
    image = np.atleast_3d(Image.fromarray(scene(700, 410)).convert(mode))
    result = opened(gpufilter("--compression", method, "-q95", "-Ftiff", stdin=encode(image)))
    assert result.tag_v2[259] == tag
    if method == "jpeg":
        assert psnr(np.atleast_3d(result), image) > 33
    else:
        assert_equal(np.atleast_3d(result), image)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("--colors 1", "from 2 to 256"),
        ("--colors 16 -F jpeg", "jpeg is written without a palette"),
        ("--colors 16 --depth 16", "no --depth but 8"),
        ("--keep-palette -g 1", "step 1 would mix"),
        ("--keep-palette --flip h -r 50% -i box", "step 2 would mix"),
        ("--keep-palette -F jpeg", "jpeg cannot hold indices"),
        ("--keep-palette --background #f00", "expected a grey"),
        ("--keep-palette --colors 4", "cannot be used together"),
        ("--depth 1 -F jpeg", "jpeg cannot hold '1'"),
        ("--depth 8 -F pbm", "holds only '1'"),
        ("--depth 1 --channels rgb -F png", "no --channels but gray"),
        ("--compression rle", "lzw, deflate"),
    ],
)
def test_what_cannot_be_is_refused(gpufilter, options, cause):
    assert cause in gpufilter(*options.split(), stdin=mask()[1], status=2).stderr
