"""Every kind of PNM, PAM and PFM."""

from collections.abc import Iterable


def seeds() -> Iterable[bytes]:
    yield b"P1\n3 2\n010\n1 1 0"
    yield b"P2 # note\n2 2 1000\n0 999 5 1000\n"
    yield b"P3\n1 2\n15\n1 2 3 4 5 6"
    yield b"P4\n9 2\n\xaa\x80\x55\x00"
    yield b"P5\n2 2\n65535\n" + bytes(range(8))
    yield b"P6\n2 2\n200\n" + bytes(range(12))
    yield b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE RGB_ALPHA\nENDHDR\n" + bytes(8)
    yield b"PF\n1 2\n-1.0\n" + bytes(range(24))
    yield b"Pf\n2 2\n2.5e1\n" + bytes(range(16))
