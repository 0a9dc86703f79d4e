"""Sizes, crops, colours and awkward names."""

from collections.abc import Iterable


def seeds() -> Iterable[bytes]:
    yield from b"300x400 640x x480 12.5% 1x1,2x,x3,4% 300 1000000x1 9x9> 9x9^ 9x9! 81@".split()
    yield from b"10x20+3+4 10x20-3-4 #abc #a1b2c3 #a1b2c3d4 white black transparent".split()
    yield 'a\n"b"\\\x1b\u0085\u2028\U0001f600'.encode() + b"\xff\xed\xa0\x80"
