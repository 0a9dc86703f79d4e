"""Metadata agrees with the pixels, and points at nothing that is gone."""

import struct

import numpy as np
import oracle
import pytest
from arrays import assert_equal
from image_files import chunk, directory, scene
from metadata_files import (
    DESCRIPTION,
    MAKE,
    MAKER_NOTE,
    ORIENTATION,
    PHOTO,
    PICTURE,
    XMP_PREFIX,
    all_bytes,
    datasets,
    described,
    exif_block,
    exif_of,
    jpeg_with,
    listed,
    need,
    need_format,
    opened,
    png_with,
    raw_profile,
    resource,
    xmp_of,
    xmp_packet,
)
from verdicts import converted, converted_with_warning, pixels

FORMATS = ["jpeg", "png", "tiff", "webp"]
X_RESOLUTION, Y_RESOLUTION, UNIT = 0x11A, 0x11B, 0x128
PREVIEW = oracle.saved(scene(16, 16, seed=5), "jpeg")
PREVIEW_DATA = PREVIEW[-40:-2]
SIDEWAYS = exif_block({ORIENTATION: 6})


@pytest.mark.parametrize(
    "carrier",
    [
        raw_profile("exif", b"Exif\0\0" + SIDEWAYS),
        raw_profile("exif", SIDEWAYS),
        raw_profile("APP1", b"Exif\0\0" + SIDEWAYS),
        chunk(b"eXIf", b"Exif\0\0" + SIDEWAYS),
        chunk(b"tEXt", b"exif:Orientation\0" + b"6"),
        chunk(b"orNT", b"\6"),
    ],
    ids=["raw", "bare", "app1", "prefixed", "text", "ornt"],
)
def test_a_png_is_upright_wherever_it_keeps_its_orientation(gpufilter, carrier):
    for file in [png_with(carrier), png_with(after=carrier)]:
        once = converted(gpufilter, file, "--metadata all")
        assert_equal(oracle.decoded(once), np.rot90(PICTURE, -1))
        assert_equal(pixels(gpufilter, once), np.rot90(PICTURE, -1))


@pytest.mark.parametrize("file_format", FORMATS)
def test_orientation_in_xmp_counts_unless_exif_has_one(gpufilter, file_format):
    need("expat")
    xmp = xmp_packet(elements="<t:Orientation>6</t:Orientation>", t="http://ns.adobe.com/tiff/1.0/")
    file = described(file_format, xmp=xmp)
    result = converted(gpufilter, file, "--metadata all")
    assert (opened(result).size, xmp_of(result)) == ((32, 48), {"Orientation": "1"})
    assert pixels(gpufilter, file, "--compat opencv").shape == PICTURE.shape
    result = converted(gpufilter, described(file_format, {ORIENTATION: 1}, xmp), "--metadata all")
    assert (opened(result).size, xmp_of(result)) == ((48, 32), {"Orientation": "1"})


def dpi_of(file):
    if opened(file).format != "WEBP":
        return opened(file).info["dpi"]
    tags = exif_of(file)
    assert tags[UNIT] == 2
    return tags[X_RESOLUTION], tags[Y_RESOLUTION]


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("--metadata density -r 50%", (600, 300)),
        ("--metadata all --rotate 90", (300, 600)),
        ("--dpi scale -c 24x32 -r 12x8 --transpose", (75, 300)),
        ("--dpi 150", (150, 150)),
    ],
)
@pytest.mark.parametrize("target", FORMATS)
def test_density_in_exif_follows_the_steps(gpufilter, target, options, expected):
    need_format(target)
    file = described("jpeg", {X_RESOLUTION: 600.0, Y_RESOLUTION: 300.0})
    result = converted(gpufilter, file, f"{options} -F {target}")
    assert dpi_of(result) == pytest.approx(expected, abs=0.02)


@pytest.mark.parametrize("file_format", FORMATS)
def test_every_copy_of_size_and_density_agrees(gpufilter, file_format):
    need("expat")
    tags = {X_RESOLUTION: 100.0, Y_RESOLUTION: 100.0, UNIT: 3}
    tags[PHOTO] = {0xA002: 48, 0xA003: 32, 0x9214: [40, 20]}
    xmp = xmp_packet(
        'tiff:XResolution="100/1" tiff:ResolutionUnit="3" tiff:ImageWidth="48"',
        "<exif:PixelYDimension>32</exif:PixelYDimension>",
    )
    file = described(file_format, tags, xmp)
    result = converted(gpufilter, file, "--metadata all --dpi scale -r 50%")
    assert dpi_of(result) == pytest.approx((127, 127), abs=0.02)
    found = exif_of(result)
    assert (found[X_RESOLUTION], found[UNIT]) in {(127, 2), (50, 3)}
    assert (found[0xA002], found[0xA003], found[0x9214]) == (24, 16, (20, 10))
    sizes = {"ImageWidth": "24", "PixelYDimension": "16"}
    assert xmp_of(result) == {"XResolution": "127/1", "ResolutionUnit": "2"} | sizes
    result = converted(gpufilter, file, "--metadata all,-density -c 24x16")
    assert not {X_RESOLUTION, 0x9214} & set(exif_of(result))
    assert xmp_of(result) == sizes


def test_density_that_only_xmp_or_photoshop_states(gpufilter):
    need("expat")
    info = resource(0x3ED, struct.pack(">IHHIHH", 240 << 16, 1, 1, 240 << 16, 1, 1))
    xmp = xmp_packet('tiff:XResolution="2400/10" tiff:YResolution="240"')
    for file in [jpeg_with((0xED, b"Photoshop 3.0\0" + info)), described("png", xmp=xmp)]:
        assert dpi_of(converted(gpufilter, file, "--metadata density -F jpeg")) == (240, 240)


def exif_with_preview(entries):
    """The preview comes first, and the second directory has these entries."""
    start = 8 + len(PREVIEW) + len(PREVIEW) % 2
    head = (b"MM\0*" + struct.pack(">I", start) + PREVIEW).ljust(start, b"\0")
    return head + directory([(ORIENTATION, 3, 1, 1)], start + 18) + directory(entries)


def app13(*resources):
    return 0xED, b"Photoshop 3.0\0" + b"".join(resources)


WITH_PREVIEWS = {
    "first": (0xE1, b"Exif\0\0" + exif_with_preview([(513, 4, 1, 8), (514, 4, 1, len(PREVIEW))])),
    "strips": (0xE1, b"Exif\0\0" + exif_with_preview([(273, 4, 1, 8), (279, 4, 1, len(PREVIEW))])),
    "unlinked": (0xE1, b"Exif\0\0" + exif_block({MAKE: "a"}) + PREVIEW),
    "maker": (0xE1, b"Exif\0\0" + exif_block({PHOTO: {MAKER_NOTE: b"note\0" + PREVIEW[1:]}})),
    "jfxx": (0xE0, b"JFXX\0\x10" + PREVIEW),
    "photoshop": app13(resource(0x40C, bytes(28) + PREVIEW), resource(0x404, datasets({5: b"a"}))),
    "iptc": app13(resource(0x404, datasets({5: b"a", 202: PREVIEW}))),
}


@pytest.mark.parametrize("way", WITH_PREVIEWS)
def test_a_preview_is_gone_however_it_was_stored(gpufilter, way):
    file = jpeg_with(WITH_PREVIEWS[way])
    assert PREVIEW_DATA in file
    for target in ["jpeg", "png"]:
        result = converted(gpufilter, file, f"--metadata all -c 16x16 -F {target}")
        assert PREVIEW_DATA not in all_bytes(result)


@pytest.mark.parametrize("file_format", FORMATS)
def test_xmp_points_at_nothing_that_is_gone(gpufilter, file_format):
    need("expat")
    xmp = xmp_packet(
        'xmp:Label="a" h:Version="1.0" GCamera:MicroVideoOffset="9" GCamera:MotionPhoto="1"',
        '<c:Directory><rdf:Seq><rdf:li Item:Semantic="GainMap"/></rdf:Seq></c:Directory>'
        + listed("xmp:Thumbnails", "<g:image>/9j/4AAQ</g:image>"),
        h="http://ns.adobe.com/hdr-gain-map/1.0/",
        c="http://ns.google.com/photos/1.0/container/",
        Item="http://ns.google.com/photos/1.0/container/item/",
        GCamera="http://ns.google.com/photos/1.0/camera/",
        g="http://ns.adobe.com/xap/1.0/g/img/",
    )
    result = converted(gpufilter, described(file_format, xmp=xmp), "--metadata all")
    assert xmp_of(result) == {"Label": "a"}
    assert b"gain-map" not in result
    assert b"google" not in result


def test_what_a_crop_makes_false_is_dropped(gpufilter):
    need("expat")
    xmp = xmp_packet(
        elements='<m:Regions m:Name="Ada"><m:Area m:x="0.5"/></m:Regions>',
        m="http://www.metadataworkinggroup.com/schemas/regions/",
    )
    file = jpeg_with((0xE1, XMP_PREFIX + xmp), app13(resource(0x7D0, b"a-path")))
    result = converted(gpufilter, file, "--metadata all -r 50%")
    assert (b"a-path" in result, xmp_of(result)["x"]) == (True, "0.5")
    result = converted_with_warning(gpufilter, file, "paths", "--metadata all -c 9x9")
    assert (b"a-path" in result, set(xmp_of(result))) == (False, {"Regions", "Name"})


def test_a_description_of_the_old_shape_is_dropped(gpufilter):
    file = described("tiff", {DESCRIPTION: '{"shape": [32, 48, 3]}'})
    assert DESCRIPTION not in exif_of(converted(gpufilter, file, "--metadata all -r 50%"))
    file = described("tiff", {DESCRIPTION: "ImageJ=1.54\nimages=5\nunit=um"})
    result = converted_with_warning(gpufilter, file, "stack", "--metadata all -r 50%")
    assert DESCRIPTION not in exif_of(result)
