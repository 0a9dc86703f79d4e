"""--metadata LIST: what each group keeps, in every format, and what is said of the rest."""

import hashlib
import json
import struct
import zlib

import oracle
import pytest
from image_files import chunk, chunks
from metadata_files import (
    ARTIST,
    COPYRIGHT,
    DESCRIPTION,
    EXTENSION_PREFIX,
    GPS,
    MAKE,
    MAKER_NOTE,
    PHOTO,
    PICTURE,
    TAKEN,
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
    segments_with,
    xmp_of,
    xmp_packet,
)
from PIL import IptcImagePlugin
from program import built_with
from verdicts import converted, converted_with_warning

FORMATS = ["jpeg", "png", "tiff", "webp"]
POSITION = {1: "N", 2: [48.0, 51.0, 29.5], 0x1C: b"ASCII\0\0\0gps-area"}
TAGS = {
    MAKE: "exif-make",
    ARTIST: "exif-artist",
    COPYRIGHT: "exif-rights",
    PHOTO: {TAKEN: "2020:01:02 03:04:05", MAKER_NOTE: b"maker-note", 0x829A: 0.125},
    GPS: POSITION,
}
XMP = xmp_packet(
    'xmp:Label="xmp-label" exif:GPSLatitude="48,51.xmp-lat"',
    listed("dc:creator", "xmp-creator") + "<exif:GPSLongitude>xmp-lon</exif:GPSLongitude>",
)
IPTC = datasets({116: b"iptc-rights", 120: b"iptc-caption"})
OF_POSITION = {"gps-area", "xmp-lat", "xmp-lon"}
OF_RIGHTS = {"exif-artist", "exif-rights", "xmp-creator", "iptc-rights"}
OTHERS = {"exif-make", "maker-note", "xmp-label", "iptc-caption", "a-comment"}
EVERYTHING = OF_POSITION | OF_RIGHTS | OTHERS


def marks_in(file):
    return {mark for mark in EVERYTHING if mark.encode() in all_bytes(file)}


@pytest.mark.parametrize(
    ("groups", "expected"),
    [
        ("all", EVERYTHING),
        ("all,-gps", EVERYTHING - OF_POSITION - {"maker-note"}),
        ("all,-copyright", EVERYTHING - OF_RIGHTS),
        ("all,-xmp,-text", {mark for mark in EVERYTHING if "xmp" not in mark} - {"a-comment"}),
        ("all,-exif,-iptc", {"xmp-lat", "xmp-lon", "xmp-creator", "xmp-label", "a-comment"}),
        ("icc,copyright", OF_RIGHTS),
        ("gps", OF_POSITION),
        ("exif", {"exif-make", "exif-artist", "exif-rights"}),
        ("+iptc,text", {"iptc-rights", "iptc-caption", "a-comment"}),
        ("-gps", set()),
        ("all,none", set()),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
@pytest.mark.parametrize("file_format", FORMATS)
def test_each_group(gpufilter, file_format, groups, expected):
    need("expat")
    file = described(file_format, TAGS, XMP, IPTC, b"a-comment")
    result = converted(gpufilter, file, f"--metadata {groups} -r 50%")
    assert marks_in(result) == expected & marks_in(file)
    assert (GPS in exif_of(result)) == ("gps-area" in expected)
    assert ("Label" in xmp_of(result)) == ("xmp-label" in expected)


def test_a_signed_list_starts_from_the_default_of_in_place(gpufilter):
    path = gpufilter.folder / "a.jpg"
    path.write_bytes(described("jpeg", TAGS))
    gpufilter("--metadata", "-gps", "-r", "50%", "--in-place", path)
    assert marks_in(path.read_bytes()) == {"exif-make", "exif-artist", "exif-rights"}


@pytest.mark.parametrize("option", ["--metadata=gsp", "--metadata=all,", "--dpi=0", "--dpi=high"])
def test_bad_values(gpufilter, option):
    assert "expected" in gpufilter(option, "a.png", "b.png", status=2).stderr


@pytest.mark.parametrize("order", ["<", ">"])
@pytest.mark.parametrize("target", FORMATS)
@pytest.mark.parametrize("source", FORMATS)
def test_exif_passes_between_formats(gpufilter, source, target, order):
    need_format(target)
    file = described(source, TAGS, order=order)
    result = converted(gpufilter, file, f"--metadata all -F {target}")
    tags = exif_of(result)
    assert (tags[MAKE], tags[TAKEN], tags[0x829A]) == ("exif-make", "2020:01:02 03:04:05", 0.125)
    assert tags[GPS][2] == (48, 51, 29.5)
    assert oracle.decoded(result).shape == PICTURE.shape
    assert target == "tiff" or 273 not in tags


@pytest.mark.parametrize("target", ["jpeg", "png", "tiff"])
@pytest.mark.parametrize("source", ["jpeg", "png", "tiff"])
def test_iptc_passes_between_formats(gpufilter, source, target):
    need_format(target)
    result = converted(gpufilter, described(source, iptc=IPTC), f"--metadata all -F {target}")
    assert IPTC in all_bytes(result)
    back = opened(converted(gpufilter, result, "--metadata all -F jpeg"))
    assert IptcImagePlugin.getiptcinfo(back)[2, 120] == b"iptc-caption"


@pytest.mark.parametrize("target", FORMATS)
def test_a_maker_note_keeps_the_offset_that_its_pointers_rely_on(gpufilter, target):
    need_format(target)
    tags = {DESCRIPTION: "d" * 300, PHOTO: {MAKER_NOTE: b"maker-note" * 9}}
    block = exif_block(tags, body=bytes(90))
    file = jpeg_with((0xE1, b"Exif\0\0" + block))
    result = converted(gpufilter, file, f"--metadata all -F {target}")
    start = 0 if target == "tiff" else result.index(b"MM\0*")
    assert result.index(b"maker-note") - start == block.index(b"maker-note")
    assert exif_of(result)[DESCRIPTION] == "d" * 300


def test_png_texts_keep_their_kind_and_language(gpufilter):
    plain = [chunk(b"tEXt", b"Title\0caf\xe9"), chunk(b"iTXt", "Title\0\0\0de\0Titel\0Ä".encode())]
    file = png_with(*plain, after=chunk(b"zTXt", b"parameters\0\0" + zlib.compress(b"seed 7" * 99)))
    result = converted(gpufilter, file, "--metadata text -r 50%")
    assert all(each in result for each in plain)
    assert opened(result).text["parameters"] == "seed 7" * 99
    assert b"zTXt" in dict(chunks(result))


def test_comments_pass_between_jpeg_png_and_pnm(gpufilter):
    file = "P5\n# déjà\n2 1 #vu\n255\n# ".encode()
    for target in ["jpeg", "png"]:
        file = converted(gpufilter, file, f"--metadata all -F {target}")
    assert opened(file).text == {"Comment": "déjà\nvu"}
    result = converted(gpufilter, file, "--metadata all -F pgm")
    assert result[:-2] == "P5\n# déjà\n# vu\n2 1\n255\n".encode()


def test_no_position_is_left_in_any_corner(gpufilter):
    need("expat")
    xmp = xmp_packet(
        'd:GpsLongtitude="SECRET" e:GPSAltitude="SECRET" xmp:Label="kept-label"',
        '<!-- SECRET --><d:Place rdf:parseType="Resource"><d:City>kept-city</d:City>'
        "<e:GPSLatitude>SECRET</e:GPSLatitude></d:Place>"
        + listed("dc:subject", "geo:lat=48.8584 SECRET", "kept Latitude Festival 2019"),
        d="urn:drone",
        e="http://ns.adobe.com/exif/1.0/",
    )
    note = b"UNICODE\0" + "Latitude 48.8584".encode("utf-16-be")
    tags = {
        MAKE: "kept-make",
        DESCRIPTION: '{"MAPLatitude": 48.8584, "SECRET": 1}',
        700: xmp_packet('exif:GPSLatitude="SECRET"'),
        PHOTO: {MAKER_NOTE: b"SECRET", 0x9286: note, GPS: {1: "SECRET"}},
    }
    file = png_with(
        raw_profile("APP1", b"Exif\0\0" + exif_block(tags)),
        raw_profile("xmp", xmp),
        raw_profile("8bim", resource(0x422, b"SECRET") + resource(0x404, IPTC)),
        chunk(b"tEXt", b"exif:GPSLatitude\0SECRET"),
        chunk(b"tEXt", b"Location\0+48.8584+002.2945/ SECRET"),
        chunk(b"tEXt", b"Comment\0kept-comment"),
    )
    assert all_bytes(converted(gpufilter, file, "--metadata all")).count(b"SECRET") == 9
    result = all_bytes(converted(gpufilter, file, "--metadata all,-gps"))
    assert b"SECRET" not in result
    assert note not in result
    assert (result.count(b"kept"), b"iptc-caption" in result) == (5, True)


def test_georeferencing_is_kept_only_while_it_is_true(gpufilter):
    file = described("tiff", {33922: [0.0, 0.0, 0.0, 5.0, 6.0, 0.0], 34735: [1, 1, 0, 0]})
    assert 33922 in exif_of(converted(gpufilter, file, "--metadata all -g 1"))
    assert 33922 not in exif_of(converted(gpufilter, file, "--metadata all,-gps"))
    result = converted_with_warning(gpufilter, file, "georeferencing", "--metadata all -r 50%")
    assert not {33922, 34735} & set(exif_of(result))


def extension_segments(packet):
    digest = hashlib.md5(packet).hexdigest().upper().encode()
    return digest, [
        (
            0xE1,
            EXTENSION_PREFIX + digest + struct.pack(">II", len(packet), at) + packet[at:][:60000],
        )
        for at in range(0, len(packet), 60000)
    ]


@pytest.mark.parametrize("target", FORMATS)
def test_extended_xmp(gpufilter, target):
    need("expat")
    need_format(target)
    long = "history " * 20000
    extension = xmp_packet('exif:GPSLatitude="SECRET"', f"<h:Long>{long}</h:Long>", h="urn:h")
    digest, parts = extension_segments(extension)
    link = f'xmp:Label="a" n:HasExtendedXMP="{digest.decode()}"'
    main = xmp_packet(link, n="http://ns.adobe.com/xmp/note/")
    file = jpeg_with((0xE1, XMP_PREFIX + main), *reversed(parts))
    result = converted(gpufilter, file, f"--metadata all,-gps -F {target}")
    if target != "jpeg":
        assert xmp_of(result) == {"Label": "a", "Long": long}
        result = converted(gpufilter, result, "--metadata all -F jpeg")
    written = segments_with(result, EXTENSION_PREFIX)
    digest = hashlib.md5(b"".join(part[40:] for part in written)).hexdigest().upper()
    assert xmp_of(result) == {"Label": "a", "Long": long, "HasExtendedXMP": digest}
    assert {part[:32].decode() for part in written} == {digest}
    cut = jpeg_with((0xE1, XMP_PREFIX + main), *parts[:-1])
    assert xmp_of(converted_with_warning(gpufilter, cut, "XMP", "--metadata all")) == {"Label": "a"}


def test_what_a_format_cannot_hold_draws_a_warning(gpufilter):
    need("expat", "libwebp")
    file = described("jpeg", TAGS, XMP, IPTC, b"a-comment")
    converted_with_warning(gpufilter, file, "IPTC and text", "--metadata all -F webp")
    converted_with_warning(gpufilter, file, "EXIF, XMP and IPTC", "--metadata all -F ppm")
    converted_with_warning(gpufilter, file, "density", "--dpi 300 -F npy")
    converted(gpufilter, file, "--metadata all,-iptc,-text -F webp")
    options = ["--metadata=all", "--quiet", "--report=-", "input", "out.webp"]
    done = gpufilter(*options)
    assert done.stderr == ""
    assert "IPTC" in json.loads(done.stdout)["warning"]


def test_rights_move_to_exif_where_their_own_block_has_no_place(gpufilter):
    texts = [chunk(b"tEXt", text) for text in [b"Author\0Ada", b"Copyright\0CC0", b"Title\0t"]]
    tags = exif_of(converted(gpufilter, png_with(*texts), "--metadata icc,copyright -F jpeg"))
    assert (tags[ARTIST], tags[COPYRIGHT]) == ("Ada", "CC0")
    need("libwebp")
    result = converted(gpufilter, described("jpeg", iptc=IPTC), "--metadata copyright -F webp")
    assert exif_of(result)[COPYRIGHT] == "iptc-rights"


def test_exif_too_large_for_jpeg_loses_only_its_largest_tags(gpufilter):
    file = described("png", {MAKE: "exif-make", PHOTO: {MAKER_NOTE: bytes(70000), TAKEN: "2020"}})
    tags = exif_of(converted_with_warning(gpufilter, file, "EXIF", "--metadata all -F jpeg"))
    assert (tags[MAKE], tags[TAKEN], MAKER_NOTE in tags) == ("exif-make", "2020", False)


@pytest.mark.parametrize(
    "packet", [XMP[:-60], b'<!DOCTYPE a [<!ENTITY b "xmp-lat">]><a>&b;</a>'], ids=["cut", "entity"]
)
def test_xmp_that_cannot_be_parsed_is_left_out(gpufilter, packet):
    file = described("jpeg", xmp=packet)
    assert not marks_in(converted_with_warning(gpufilter, file, "XMP", "--metadata all,-gps"))
    converted(gpufilter, file, "")


def test_without_expat_no_position_slips_through(gpufilter):
    if built_with("expat"):
        pytest.skip("built with expat")
    file = described("jpeg", TAGS, XMP)
    result = converted_with_warning(gpufilter, file, "expat", "--metadata all,-gps")
    assert marks_in(result) == {"exif-make", "exif-artist", "exif-rights"}


def test_much_text_is_no_reason_to_fail(gpufilter):
    bomb = chunk(b"zTXt", b"a\0\0" + zlib.compress(b"a" * (20 << 20), 1))
    for file in [png_with(bomb), png_with(chunk(b"tEXt", b"a\0b") * 2000)]:
        converted(gpufilter, file, "")
        converted_with_warning(gpufilter, file, "text", "--metadata all")
