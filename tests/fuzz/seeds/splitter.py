"""Runs of frames, whole and cut."""

from collections.abc import Iterable

from pictures import picture


def seeds() -> Iterable[bytes]:
    frames = [picture("RGB", name) for name in ["png", "jpeg", "ppm"]]
    frames += [
        b"P2 2 1 9 1 2\n",
        b"Pf 1 1 -1\n1234",
        b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 1\nMAXVAL 9\nENDHDR\n\1",
    ]
    yield b"".join(frames) + b"II*\0"
    for frame in frames:
        yield frame + frame[: len(frame) // 2] + frame
