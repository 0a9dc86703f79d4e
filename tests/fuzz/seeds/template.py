"""Templates, each with the name of an input."""

from collections.abc import Iterable


def seeds() -> Iterable[bytes]:
    yield b"web/{stem}-{size}.jpg\0shop/a.png"
    yield b"../small/{dir}/{rel}/{stem}.{ext}\0./x//{stem}.tar.PNG"
    yield b"{{{w}x{h}}}-{n}\0-"
    yield b"{stem\0.hidden"
    yield b"{dir}" * 40 + b"a.png\0" + b"long/" * 30 + b"name"
