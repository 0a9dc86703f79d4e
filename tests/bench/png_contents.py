"""Images of many kinds, for comparing PNG encoders. Each is made from a photo, at its size."""

from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.typing import NDArray
from PIL import Image, ImageDraw, ImageFilter
from PIL.Image import Image as Picture


def noise(*shape: int, levels: int = 256) -> NDArray[np.uint8]:
    return np.random.default_rng(sum(shape)).integers(0, levels, shape, np.uint8)


def tiled(tile: NDArray[Any], photo: Picture) -> Picture:
    rows, columns = np.ogrid[: photo.height, : photo.width]
    return Image.fromarray(tile[rows % tile.shape[0], columns % tile.shape[1]])


def qr_code(photo: Picture) -> Picture:
    modules = np.pad(noise(37, 37, levels=2), 4, constant_values=1) * 255
    side = photo.height // len(modules) * len(modules)
    return Image.fromarray(modules).resize((side, side), Image.Resampling.NEAREST)


def tile_map(photo: Picture) -> Picture:
    sprites = noise(8, 4)[noise(12, 16, 16, levels=8)]
    cells = sprites[noise(photo.height // 16, photo.width // 16, levels=12)]
    return Image.fromarray(np.hstack(list(np.hstack(list(cells)))))


def chart(photo: Picture) -> Picture:
    width, height = 2 * photo.width, 2 * photo.height
    picture = Image.new("RGB", (width, height), "white")
    pen = ImageDraw.Draw(picture)
    for x, value in zip(range(80, width - 80, 70), noise(width), strict=False):
        pen.line([x, 0, x, height], "#ddd", 2)
        pen.rectangle((x, int(value) * height // 300, x + 45, height - 40), (x % 200, 120, 180))
    xs = np.arange(0, width, 8)
    pen.line(list(zip(xs, height / 2 + np.sin(xs / 150) * height / 3, strict=True)), "red", 5)
    return picture.resize(photo.size, Image.Resampling.BOX)


def text(photo: Picture) -> Picture:
    picture = Image.new("L", photo.size, 255)
    words = ["".join(chr(97 + c) for c in w[: 2 + w[0] % 7]) for w in noise(256, 9, levels=26)]
    for y, line in enumerate(noise(photo.height // 14, photo.width // 42)):
        ImageDraw.Draw(picture).text((9, 14 * y), " ".join(words[i] for i in line), 0)
    return picture


def screenshot(photo: Picture) -> Picture:
    width, height = photo.size
    picture = Image.composite(chart(photo), Image.new("RGB", photo.size, "navy"), text(photo))
    picture.paste(gradient(photo.resize((width // 5, height))))
    picture.paste(photo.reduce(4), (width // 2, height // 3))
    return picture


def gradient(photo: Picture) -> Picture:
    y, x = np.mgrid[: photo.height, : photo.width] / max(photo.size)
    return Image.fromarray(np.dstack([255 * x, 255 * y, 120 * (x + y)]).astype(np.uint8))


def distances(photo: Picture) -> NDArray[Any]:
    """From the centre, where they are 0, to 1 in the corners."""
    y, x = np.ogrid[-1 : 1 : photo.height * 1j, -1 : 1 : photo.width * 1j]
    return np.asarray(np.hypot(x, y) / 2**0.5)


def with_alpha(photo: Picture, alpha: NDArray[Any]) -> Picture:
    return Image.fromarray(np.dstack([photo, alpha.astype(np.uint8)]))


def cut_out(photo: Picture) -> Picture:
    shown = distances(photo) < 0.5
    return with_alpha(Image.fromarray(np.asarray(photo) * shown[..., None]), 255 * shown)


def sixteen_bits(values: NDArray[Any]) -> Picture:
    return Image.fromarray(values.astype(np.uint16))


def pixelated(photo: Picture, factor: int) -> Picture:
    small = photo.reduce(factor)
    return small.resize((small.width * factor, small.height * factor), Image.Resampling.NEAREST)


CONTENTS: dict[str, Callable[[Picture], Picture]] = {
    "photo": lambda photo: photo,
    "photo, blurred": lambda photo: photo.filter(ImageFilter.GaussianBlur(12)),
    "photo, grey": lambda photo: photo.convert("L"),
    "photo, grey as RGB": lambda photo: photo.convert("L").convert("RGB"),
    "photo, opaque alpha": lambda photo: photo.convert("RGBA"),
    "photo, soft alpha": lambda photo: with_alpha(photo, 255 * distances(photo)),
    "photo, cut out": cut_out,
    "photo, 16 colours": lambda photo: photo.quantize(16, Image.Quantize.FASTOCTREE).convert("RGB"),
    "photo, dithered": lambda photo: photo.convert("1").convert("L"),
    "photo, doubled pixels": lambda photo: pixelated(photo, 2),
    "pixel art": lambda photo: pixelated(photo, 12),
    "QR code": qr_code,
    "QR code as RGB": lambda photo: qr_code(photo).convert("RGB"),
    "bar code": lambda photo: tiled(
        noise(1, photo.width // 3, levels=2).repeat(3, axis=1) * 255, photo
    ),
    "repeated sprite": lambda photo: tiled(noise(64, 64, 4), photo),
    "repeated wide sprite": lambda photo: tiled(np.asarray(photo)[:, : photo.width // 3], photo),
    "repeated strip": lambda photo: tiled(noise(3, photo.width, 3), photo),
    "tile map": tile_map,
    "chart": chart,
    "screenshot": screenshot,
    "text": text,
    "mask": lambda photo: Image.fromarray((distances(photo) * 6).astype(np.uint8)),
    "blank": lambda photo: Image.new("RGB", photo.size, (200, 30, 90)),
    "linear gradient": gradient,
    "radial gradient": lambda photo: Image.fromarray((distances(photo) * 255).astype(np.uint8)),
    "16-bit gradient": lambda photo: sixteen_bits(distances(photo) * 65535),
    "16-bit photo from 8": lambda photo: sixteen_bits(np.asarray(photo.convert("L")) * 257.0),
    "16-bit dark frame": lambda photo: sixteen_bits(noise(*photo.size, levels=40) + 1000.0),
    "faint noise": lambda photo: Image.fromarray(noise(*photo.size, 3, levels=3)),
    "specks": lambda photo: Image.fromarray(noise(*photo.size) * (noise(*photo.size) > 245)),
    "noise": lambda photo: Image.fromarray(noise(*photo.size, 3)),
}
