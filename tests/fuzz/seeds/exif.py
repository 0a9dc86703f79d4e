"""EXIF blocks in both byte orders, one with a thumbnail, and a multi-picture index."""

import struct
from collections.abc import Iterable

from pictures import exif


def seeds() -> Iterable[bytes]:
    yield exif(">")[6:]
    yield exif("<")[6:]
    thumbnail = struct.pack(">H HHII HHII I", 2, 0x201, 4, 1, 44, 0x202, 4, 1, 4, 0) + b"jpeg"
    yield b"MM\0*" + struct.pack(">IHI", 8, 0, 14) + thumbnail
    yield b"MM\0*" + struct.pack(">IH HHII I 16x I12x", 8, 1, 0xB002, 7, 32, 26, 0, 0x20002)
