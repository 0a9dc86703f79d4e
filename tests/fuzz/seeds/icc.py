"""A version 4 profile, and the same with the tag types of version 2."""

from collections.abc import Iterable

from pictures import profile


def seeds() -> Iterable[bytes]:
    yield profile()
    yield profile().replace(b"mluc", b"desc").replace(b"para", b"curv").replace(b"RGB ", b"GRAY")
