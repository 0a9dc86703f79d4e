"""TIFF and WebP files of each layout."""

import struct
from collections.abc import Iterable

from pictures import exif, picture, profile
from PIL import Image


def seeds() -> Iterable[bytes]:
    for mode in ["1", "LA", "P", "RGBA", "CMYK", "F"]:
        yield picture(mode, "tiff")
    for compression in ["tiff_lzw", "packbits", "jpeg"]:
        yield picture("RGB", "tiff", compression=compression, icc_profile=profile())
    for planes in [1, 2]:
        tags = {256: 9, 257: 7, 258: 8, 262: 0, 277: 2, 284: planes, 322: 16, 323: 16}
        tags |= {324: 8, 325: 512, 338: 1}
        entries = b"".join(struct.pack("<HHII", tag, 3, 1, value) for tag, value in tags.items())
        yield b"II*\0" + struct.pack("<I512xH", 520, len(tags)) + entries + bytes(4)
    yield picture("RGB", "webp", exif=exif(), icc_profile=profile())
    yield picture("RGBA", "webp")
    yield picture("RGBA", "webp", lossless=True)
    yield picture("RGBA", "webp", save_all=True, append_images=[Image.new("RGBA", (9, 7))])
