"""Builds EXIF, XMP and IPTC, puts them into files, and finds them there again."""

import io
import re
import struct
import xml.etree.ElementTree as ET
import zlib

import oracle
import pytest
from image_files import chunk, chunks, scene
from PIL import Image
from program import built_with
from sampled_jpeg import segment

PHOTO, GPS, INTEROP = 0x8769, 0x8825, 0xA005
DESCRIPTION, MAKE, ORIENTATION, ARTIST, COPYRIGHT = 0x10E, 0x10F, 0x112, 0x13B, 0x8298
TAKEN, MAKER_NOTE = 0x9003, 0x927C
XMP_PREFIX = b"http://ns.adobe.com/xap/1.0/\0"
EXTENSION_PREFIX = b"http://ns.adobe.com/xmp/extension/\0"
NAMESPACES = {
    "dc": "http://purl.org/dc/elements/1.1/",
    "exif": "http://ns.adobe.com/exif/1.0/",
    "tiff": "http://ns.adobe.com/tiff/1.0/",
    "xmp": "http://ns.adobe.com/xap/1.0/",
}
PICTURE = scene(48, 32)


def need(*libraries):
    for library in libraries:
        if not built_with(library):
            pytest.skip(f"built without {library}")


def need_format(name):
    if name in {"webp", "tiff"}:
        need(f"lib{name}")


def opened(file):
    return Image.open(io.BytesIO(file))


def exif_block(tags, order=">", body=b""):
    """A dict is a directory, a str is ASCII, bytes are UNDEFINED, and a list holds SHORT for ints
    and RATIONAL for floats. `body` follows the header, at offset 8."""
    data = bytearray(bytes(8) + body)

    def place(value):
        data.extend(bytes(len(data) % 2) + value)
        return len(data) - len(value)

    def field(value):
        if isinstance(value, dict):
            return 4, 1, struct.pack(order + "I", directory(value))
        if isinstance(value, str):
            return 2, len(value) + 1, value.encode() + b"\0"
        if isinstance(value, bytes):
            return 7, len(value), value
        values = value if isinstance(value, list) else [value]
        if isinstance(values[0], int):
            return 3, len(values), struct.pack(f"{order}{len(values)}H", *values)
        pairs = [struct.pack(order + "II", round(each * 10000), 10000) for each in values]
        return 5, len(values), b"".join(pairs)

    def directory(entries):
        table = struct.pack(order + "H", len(entries))
        for tag, value in sorted(entries.items()):
            kind, count, stored = field(value)
            if len(stored) > 4:
                stored = struct.pack(order + "I", place(stored))
            table += struct.pack(order + "HHI4s", tag, kind, count, stored)
        return place(table + bytes(4))

    first = directory(tags)
    data[:8] = (b"MM" if order == ">" else b"II") + struct.pack(order + "HI", 42, first)
    return bytes(data)


def xmp_packet(attributes="", elements="", **namespaces):
    declared = " ".join(f'xmlns:{key}="{uri}"' for key, uri in (NAMESPACES | namespaces).items())
    return (
        '<?xpacket begin="\ufeff" id="W5M0MpCehiHzreSzNTczkc9d"?>'
        '<x:xmpmeta xmlns:x="adobe:ns:meta/">'
        f'<rdf:RDF xmlns:rdf="http://www.w3.org/1999/02/22-rdf-syntax-ns#" {declared}>'
        f'<rdf:Description rdf:about="" {attributes}>{elements}</rdf:Description>'
        '</rdf:RDF></x:xmpmeta>   <?xpacket end="w"?>'
    ).encode()


def listed(name, *items):
    return f"<{name}><rdf:Bag>{''.join(f'<rdf:li>{i}</rdf:li>' for i in items)}</rdf:Bag></{name}>"


def datasets(values):
    """Of IPTC's second record, by number."""
    items = {0: b"\0\4"} | values
    return b"".join(struct.pack(">BBBH", 0x1C, 2, key, len(v)) + v for key, v in items.items())


def resource(number, data):
    return b"8BIM" + struct.pack(">HHI", number, 0, len(data)) + data + bytes(len(data) % 2)


def raw_profile(name, data):
    text = f"\n{name}\n{len(data):8}\n" + re.sub("(.{72})", "\\1\n", data.hex()) + "\n"
    return chunk(b"zTXt", f"Raw profile type {name}\0\0".encode() + zlib.compress(text.encode()))


def jpeg_with(*segments, trailer=b""):
    """They take the place of JFIF's segment."""
    file = oracle.saved(PICTURE, "jpeg")
    return file[:2] + b"".join(segment(*each) for each in segments) + file[20:] + trailer


def described(file_format, tags=None, xmp=b"", iptc=b"", comment=b"", order=">"):
    """PICTURE, with as much of this as the format has a place for."""
    need_format(file_format)
    tags = tags or {}
    exif = exif_block(tags, order) if tags else b""
    if file_format == "tiff":
        layout = {256: 48, 257: 32, 258: [8] * 3, 262: 2, 273: 8, 277: 3, 279: PICTURE.size}
        blocks = {tag: value for tag, value in [(700, xmp), (33723, iptc)] if value}
        return exif_block(layout | tags | blocks, order, PICTURE.tobytes())
    if file_format == "webp":
        return oracle.saved(PICTURE, "webp", lossless=True, exif=exif, xmp=xmp)
    if file_format == "jpeg":
        parts = [
            (0xE1, exif and b"Exif\0\0" + exif),
            (0xE1, xmp and XMP_PREFIX + xmp),
            (0xED, iptc and b"Photoshop 3.0\0" + resource(0x404, iptc)),
            (0xFE, comment),
        ]
        return jpeg_with(*(part for part in parts if part[1]))
    return png_with(
        exif and chunk(b"eXIf", exif),
        xmp and chunk(b"iTXt", b"XML:com.adobe.xmp" + bytes(5) + xmp),
        iptc and raw_profile("iptc", iptc),
        comment and chunk(b"tEXt", b"Comment\0" + comment),
    )


def png_with(*before, after=b""):
    file = oracle.saved(PICTURE, "png")
    return file[:33] + b"".join(before) + file[33:-12] + after + file[-12:]


def exif_of(file):
    """The main and the photo directory as one, with the position's under GPS."""
    exif = opened(file).getexif()
    tags = dict(exif) | exif.get_ifd(PHOTO)
    return tags | ({GPS: exif.get_ifd(GPS)} if GPS in exif else {})


def segments_with(file, prefix):
    return [data[len(prefix) :] for _, data in opened(file).applist if data.startswith(prefix)]


def xmp_of(file):
    """Its texts by local name, by a parser that minds namespaces; lists give their last item."""
    picture = opened(file)
    if picture.format == "JPEG":
        parts = b"".join(part[40:] for part in segments_with(file, EXTENSION_PREFIX))
        packets = [*segments_with(file, XMP_PREFIX), parts]
    elif picture.format == "TIFF":
        packets = [picture.tag_v2.get(700)]
    else:
        packets = [picture.info.get("xmp") or picture.info.get("XML:com.adobe.xmp")]
    found = {}
    for packet in filter(None, packets):
        for element in ET.fromstring(packet).iter():
            texts = element.attrib | {element.tag: (list(element.itertext()) or [""])[-1]}
            found |= {k.split("}")[1]: v for k, v in texts.items() if "rdf-syntax" not in k}
    found.pop("xmpmeta", None)
    return found


def all_bytes(file):
    """With what PNG's texts hold compressed or in hexadecimal added."""
    if not file.startswith(b"\x89PNG"):
        return file
    for kind, data in chunks(file):
        if kind == b"zTXt":
            text = zlib.decompress(data.split(b"\0", 1)[1][1:])
            is_raw = data.startswith(b"Raw profile")
            file += bytes.fromhex(text.split(b"\n", 3)[3].decode()) if is_raw else text
    return file
