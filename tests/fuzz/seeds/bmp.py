"""BMP files of each depth, and with runs and bit fields."""

import struct
from collections.abc import Iterable

from pictures import picture


def seeds() -> Iterable[bytes]:
    for mode in ["1", "L", "P", "RGB", "RGBA"]:
        yield picture(mode, "bmp")
    for bits, method in [(8, 1), (4, 2), (16, 3)]:
        head = struct.pack("<IiiHHI12xII", 40, 4, 2, 1, bits, method, 3, 0)
        masks = struct.pack("<3I", 0xF800, 0x7E0, 0x1F)
        runs = bytes([4, 1, 0, 0, 0, 3, 2, 0, 1, 0, 0, 2, 1, 0, 0, 1])
        yield b"BM" + struct.pack("<I4xI", 82, 66) + head + masks + runs
