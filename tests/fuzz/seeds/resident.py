"""One changed byte, at each of the first words of a call: its heads and its first steps."""

import struct
from collections.abc import Iterable


def seeds() -> Iterable[bytes]:
    for offset in range(0, 320, 4):
        yield struct.pack("<HB", offset, 2)
