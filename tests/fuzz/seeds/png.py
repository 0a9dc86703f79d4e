"""PNG files of each colour type, with metadata."""

import io
from collections.abc import Iterable

from pictures import exif, picture, profile
from PIL import Image
from PIL.PngImagePlugin import PngInfo


def flat_picture() -> bytes:
    """A small file of several blocks, so that it is inflated on the pool."""
    file = io.BytesIO()
    Image.new("RGB", (500, 400), "teal").save(file, "png")
    return file.getvalue()


def seeds() -> Iterable[bytes]:
    for mode in ["1", "L", "LA", "I", "P", "RGB", "RGBA"]:
        file = picture(mode, "png", compress_level=0)
        yield file
        yield file[:28] + b"\1" + file[29:]  # claims to be interlaced
    yield flat_picture()
    yield picture("P", "png", bits=2, transparency=b"\0\x80")
    yield picture("L", "png", transparency=7)
    info = PngInfo()
    info.add_itxt("XML:com.adobe.xmp", '<x tiff:Orientation="6"/>', zip=True)
    info.add(b"gAMA", b"\0\0\xb1\x8f")
    options = {"exif": exif(), "icc_profile": profile(), "dpi": (72, 96), "pnginfo": info}
    yield picture("RGB", "png", (9, 7), transparency=(1, 2, 3), **options)
