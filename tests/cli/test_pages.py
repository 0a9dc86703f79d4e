"""TIFF files of several pages."""

import io

import numpy as np
import pytest
from animations import (
    assert_same_frames,
    frames_of,
    moving_square,
    resized,
    saved,
    split,
    whole_frames_apng,
)
from arrays import noise
from metadata_files import need
from PIL import Image, ImageSequence, TiffImagePlugin
from verdicts import converted

KIND, DESCRIPTION, X_RESOLUTION, ARTIST = 254, 270, 282, 315
IMAGEJ = "ImageJ=1.53\nimages=3\nslices=3\nunit=micron\nspacing=2.5\n"
OME = '<?xml version="1.0"?><OME xmlns="x"><Pixels SizeX="20" SizeY="10" SizeZ="3"/></OME>'


@pytest.fixture(autouse=True)
def _needs_libtiff():
    need("libtiff")


def paged(*pages):
    """Each page is its pixels and Pillow's options for it."""
    file = io.BytesIO()
    with TiffImagePlugin.AppendingTiffWriter(file) as writer:
        for image, options in pages:
            Image.fromarray(image.squeeze()).save(writer, "TIFF", **options)
            writer.newFrame()
        return file.getvalue()


def tags_of(file, tag):
    return [page.tag_v2.get(tag) for page in ImageSequence.Iterator(Image.open(io.BytesIO(file)))]


@pytest.mark.parametrize("method", ["deflate", "none", "lzw"])
def test_pages_keep_their_own_size_depth_and_density(each_device, method):
    images = [
        noise(31, 17),
        noise(700, 500, 1, np.uint16),
        noise(9, 40, 4),
        noise(5, 5, 1, np.float32),
    ]
    data = paged(*[(image, {"dpi": (100 * n, 100 * n)}) for n, image in enumerate(images, 1)])
    file = converted(each_device, data, f"--flip v --compression {method}")
    assert_same_frames(frames_of(file), [image[::-1] for image in images])
    assert tags_of(file, X_RESOLUTION) == [100, 200, 300, 400]


def test_each_page_has_its_own_metadata_and_orientation(gpufilter):
    image = noise(12, 7)
    data = paged((image, {"artist": "one"}), (image, {"tiffinfo": {274: 6, ARTIST: "another"}}))
    file = converted(gpufilter, data, "--metadata all")
    assert tags_of(file, ARTIST) == ["one", "another"]
    assert_same_frames(frames_of(file), [image, np.rot90(image, -1)])
    lines = gpufilter("--info", "--pages", "all", "input").stdout.splitlines()
    assert [line.split(b"\t")[2] for line in lines] == [b"12x7", b"7x12"]


def test_a_preview_is_no_page(gpufilter):
    image = noise(20, 10)
    data = paged((image, {}), (image[:4], {"tiffinfo": {KIND: 1}}))
    assert_same_frames(frames_of(converted(gpufilter, data, "")), [image])


def stack(description):
    first = {"description": description, "resolution": 8, "resolution_unit": 1}
    return paged(*[(noise(20, 10, 1, seed=n), {} if n else first) for n in range(3)])


@pytest.mark.parametrize(
    ("description", "options", "is_kept"),
    [
        (IMAGEJ, "-g 1", True),
        (IMAGEJ, "-r 50%", True),
        (IMAGEJ, "--pages 1-2", False),
        (IMAGEJ, "--channels rgb", False),
        (IMAGEJ, "--metadata none", False),
        (OME, "-g 1 --metadata all", True),
        (OME, "-r 50%", False),
        (OME, "--depth 16", False),
    ],
)
def test_the_description_of_a_stack_stays_while_it_is_true(
    gpufilter, description, options, is_kept
):
    file = converted(gpufilter, stack(description), options)
    assert tags_of(file, DESCRIPTION)[0] == (description if is_kept else None)


def test_the_scale_of_imagej_follows_a_resize(gpufilter):
    assert tags_of(converted(gpufilter, stack(IMAGEJ), "-r 50%"), X_RESOLUTION)[0] == 4


def test_pages_and_frames_turn_into_each_other_on_request(gpufilter):
    frames = moving_square()
    file = converted(gpufilter, whole_frames_apng(frames), "--pages all -F tiff")
    assert_same_frames(frames_of(file), frames)
    assert_same_frames(frames_of(converted(gpufilter, file, "--pages all -F png")), frames)
    unlike = paged((noise(5, 5), {}), (noise(6, 5), {}))
    assert "alike" in gpufilter("--pages", "all", "-F", "png", stdin=unlike, status=1).stderr


def test_many_pages_stay_in_order(gpufilter):
    pages = [noise(16, 12, 1, seed=n) for n in range(150)]
    file = converted(gpufilter, saved(pages, "TIFF"), "-j 7 -r 9x7")
    assert_same_frames(frames_of(file), resized(pages, (9, 7)))


def test_a_lost_page_fails_the_file(gpufilter, tmp_path):
    data = saved(moving_square(), "TIFF")
    (tmp_path / "cut").write_bytes(data[: len(data) * 7 // 10])
    gpufilter("cut", "out.tif", status=1)
    assert not (tmp_path / "out.tif").exists()


def test_public_pages(gpufilter, corpus):
    for name in ["_blobs_3d_fiji_skeleton.tif", "multipage.tif", "shapes_tiled_multi.tif"]:
        data = (corpus / "formats/tiff" / name).read_bytes()
        assert_same_frames(split(gpufilter, data, "--channels rgb"), frames_of(data, "RGB"))
        assert_same_frames(frames_of(converted(gpufilter, data, ""), "RGB"), frames_of(data, "RGB"))


def test_pages_are_trimmed_one_by_one(each_device):
    images = [noise(5 + n, 4, 1) | 128 for n in range(3)]
    data = saved(
        [np.pad(image, [(3, 1), (2, 9 - n), (0, 0)]) for n, image in enumerate(images)], "TIFF"
    )
    assert_same_frames(frames_of(converted(each_device, data, "--trim")), images)
