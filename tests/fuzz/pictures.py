"""Small files for the seeds of the codecs' targets."""

import io
import random

from PIL import Image, ImageCms


def picture(
    mode: str, file_format: str, size: tuple[int, int] = (9, 7), **options: object
) -> bytes:
    noise = Image.frombytes("RGBA", (9, 7), random.Random(0).randbytes(9 * 7 * 4))
    image = noise.resize(size, Image.Resampling.NEAREST)
    file = io.BytesIO()
    (image.convert("L") if mode in {"I", "F"} else image).convert(mode).save(
        file, file_format, **options
    )
    return file.getvalue()


def exif(endian: str = ">") -> bytes:
    """With JPEG's prefix."""
    tags = Image.Exif()
    tags.endian = endian
    tags.update({0x0100: 9, 0x0112: 6, 0x8769: {0xA002: 9, 0xA003: 7}})
    return bytes(tags.tobytes())


def profile() -> bytes:
    return bytes(ImageCms.ImageCmsProfile(ImageCms.createProfile("sRGB")).tobytes())
