"""JPEG files of each kind, some large enough to be cut into bands."""

from collections.abc import Iterable

from pictures import exif, picture, profile


def seeds() -> Iterable[bytes]:
    for mode in ["L", "RGB", "CMYK"]:
        yield picture(mode, "jpeg", (33, 17), optimize=True)
        yield picture(mode, "jpeg", progressive=True)
    yield picture("RGB", "jpeg", exif=exif(), icc_profile=profile(), dpi=(72, 96))
    yield picture("RGB", "jpeg", (1024, 912), quality=5, optimize=True)

    # A grey image of one MCU row, stacked with restart markers between.
    head, marker, scan = picture("L", "jpeg", (16, 8)).partition(b"\xff\xda\0\x08\1\1\0\0\x3f\0")
    head = head.replace(b"\x08\0\x08\0\x10", b"\x08\0\x18\0\x10") + b"\xff\xdd\0\4\0\2"
    yield head + marker + scan[:-1] + b"\xd0" + scan[:-1] + b"\xd1" + scan
