"""Animations, and the boxes that turn a HEIC."""

import io
import struct
from collections.abc import Iterable

from pictures import picture
from PIL import Image


def box(kind: bytes, data: bytes) -> bytes:
    return struct.pack(">I", 8 + len(data)) + kind + data


def seeds() -> Iterable[bytes]:
    size = Image.open(io.BytesIO(picture("RGBA", "png"))).size
    others = [Image.new("RGBA", size, (9 * n, 0, 0, 99 * n)) for n in range(3)]
    for name in ["png", "gif", "webp"]:
        for disposal in range(3):
            yield picture("RGBA", name, save_all=True, append_images=others, disposal=disposal)
    properties = box(b"ipco", box(b"irot", b"\1") + box(b"imir", b"\1") + box(b"clap", bytes(32)))
    links = box(b"ipma", struct.pack(">4xIH4B", 1, 1, 3, 1, 2, 3))
    yield box(b"meta", bytes(4) + box(b"iprp", properties + links))
