"""--compat, against the libraries that it imitates."""

import io

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, filtered, filtered_all, noise, resized_to_all
from PIL import Image


@pytest.fixture
def cv2():
    return pytest.importorskip("cv2")


def as_imread(image):
    """cv2.imread gives grey with alpha four channels."""
    return image[..., [0, 0, 0, 1]] if image.shape[2] == 2 else image


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("source", [(120, 90), (131, 97), (1, 1), (2, 50), (641, 3)])
def test_opencv_resize(gpufilter, cv2, channels, source):
    image = noise(*source, channels)
    sizes = [(1, 1), (60, 45), (60, 90), (40, 30), (120, 90), (224, 224), (240, 180), (997, 7)]
    results = resized_to_all(gpufilter, image, sizes, "--compat opencv")
    for size, result in zip(sizes, results, strict=True):
        expected = cv2.resize(as_imread(image), size, interpolation=cv2.INTER_LINEAR)
        assert_equal(as_imread(result), np.atleast_3d(expected), size)


def test_opencv_resize_to_random_sizes(gpufilter, cv2):
    image = noise(333, 251)
    sizes = sorted(
        {tuple(size) for size in np.random.default_rng(2).integers(1, 500, (60, 2)).tolist()}
    )
    results = resized_to_all(gpufilter, image, sizes, "--compat opencv")
    for size, result in zip(sizes, results, strict=True):
        assert_equal(result, cv2.resize(image, size, interpolation=cv2.INTER_LINEAR), size)


def test_opencv_mirrors_the_border_and_ignores_alpha(gpufilter, cv2):
    image = noise(40, 30, 4)
    expected = cv2.blur(image.astype(float), (5, 5))
    assert_close(filtered(gpufilter, image, "--compat opencv -b 5"), expected)


def test_a_border_that_is_named_wins_over_opencv(gpufilter):
    image = noise(40, 30)
    result = filtered(gpufilter, image, "--border wrap --compat opencv -b 5")
    assert_close(result, oracle.box(image, 5, "wrap"))


def torchvision_rules(picture, shorter, crop):
    """Resize(shorter) and CenterCrop(crop), with Pillow alone."""
    size = [int(shorter * side / min(picture.size)) for side in picture.size]
    picture = picture.resize(size, Image.BILINEAR)
    left, top = (round((s - crop) / 2) if s >= crop else -((crop - s) // 2) for s in size)
    return picture.crop((left, top, left + crop, top + crop))


def torchvision_itself(picture, shorter, crop):
    transforms = pytest.importorskip("torchvision.transforms")
    return transforms.CenterCrop(crop)(transforms.Resize(shorter)(picture))


def training_files():
    files = [oracle.saved(noise(width, 100), "PNG") for width in range(61, 141, 3)]
    files += [oracle.saved(noise(150, 101, channels), "PNG") for channels in (1, 2, 4)]
    files += [oracle.saved(noise(150, 101, channels), "JPEG") for channels in (1, 3)]
    files.append(oracle.saved(noise(150, 101), "JPEG", exif=oracle.exif_orientation(6)))
    for mode, file_format, options in [("CMYK", "JPEG", {}), ("P", "PNG", {"transparency": 0})]:
        file = io.BytesIO()
        oracle.to_pillow(noise(150, 101)).convert(mode).save(file, file_format, **options)
        files.append(file.getvalue())
    return files


def check_torchvision(program, files, transform, shorter, crop):
    options = f"--compat torchvision -r {shorter}x{shorter} -m outside -c {crop}x{crop}"
    results = filtered_all(program, files, options)
    for number, (data, result) in enumerate(zip(files, results, strict=True)):
        expected = transform(Image.open(io.BytesIO(data)).convert("RGB"), shorter, crop)
        assert_equal(result, np.asarray(expected), number)


@pytest.mark.parametrize("transform", [torchvision_rules, torchvision_itself])
def test_torchvision(gpufilter, transform):
    for shorter, crop in [(64, 56), (64, 57), (256, 224), (40, 47), (40, 70)]:
        check_torchvision(gpufilter, training_files(), transform, shorter, crop)


def test_torchvision_ignores_the_profiles_and_orientation_of_real_files(gpufilter, corpus):
    names = [
        "jpeg/Channel_digital_image_CMYK_color.jpg",
        "jpeg/cymk.jpg",
        "jpeg/pil_sample_cmyk.jpg",
        "jpeg/hopper_gray.jpg",
        "jpeg/icc_profile_big.jpg",
        "orientation/Landscape_6.jpg",
    ]
    files = [(corpus / name).read_bytes() for name in names]
    check_torchvision(gpufilter, files, torchvision_rules, 256, 224)
