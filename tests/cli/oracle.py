"""What the steps must give, from Pillow and float64."""

import io
import math

import numpy as np
from PIL import Image

PILLOW_FILTERS = {
    "nearest": Image.NEAREST,
    "box": Image.BOX,
    "bilinear": Image.BILINEAR,
    "bicubic": Image.BICUBIC,
    "lanczos": Image.LANCZOS,
}

PAD_MODES = {
    "replicate": "edge",
    "reflect": "symmetric",
    "mirror": "reflect",
    "wrap": "wrap",
    "zero": "constant",
}


def to_pillow(image):
    return Image.fromarray(image[..., 0] if image.shape[2] == 1 else image)


def from_pillow(picture):
    return np.atleast_3d(np.asarray(picture))


def saved(image, file_format, **options):
    """The bytes of a file that Pillow writes."""
    file = io.BytesIO()
    to_pillow(image).save(file, file_format, **options)
    return file.getvalue()


def decoded(data):
    return from_pillow(Image.open(io.BytesIO(data)))


def exif_orientation(tag):
    exif = Image.Exif()
    exif[0x0112] = tag
    return exif.tobytes()


def pillow_resize(image, size, interp="lanczos"):
    """An axis at a time, because newer versions of Pillow reorder them for very tall images."""
    picture = to_pillow(image)
    across = picture.resize((size[0], picture.height), PILLOW_FILTERS[interp])
    return from_pillow(across.resize(size, PILLOW_FILTERS[interp]))


def keys_cubic(t):
    t = np.abs(t)
    return np.where(t < 1, 1.5 * t**3 - 2.5 * t**2 + 1, -0.5 * t**3 + 2.5 * t**2 - 4 * t + 2)


RESAMPLERS = {
    "box": (0.5, lambda t: 1.0 * ((t > -0.5) & (t <= 0.5))),
    "bilinear": (1, lambda t: np.maximum(0, 1 - np.abs(t))),
    "bicubic": (2, lambda t: keys_cubic(t) * (np.abs(t) < 2)),
    "lanczos": (3, lambda t: np.sinc(t) * np.sinc(t / 3) * (np.abs(t) < 3)),
}


def resize_matrix(inputs, outputs, interp):
    radius, function = RESAMPLERS[interp]
    scale = inputs / outputs
    stretch = max(scale, 1)
    matrix = np.zeros((outputs, inputs))
    for i in range(outputs):
        centre = (i + 0.5) * scale
        first = max(int(centre - radius * stretch + 0.5), 0)
        end = min(int(centre + radius * stretch + 0.5), inputs)
        matrix[i, first:end] = function((np.arange(first, end) - centre + 0.5) * (1 / stretch))
    return matrix / matrix.sum(axis=1, keepdims=True)


def resize(image, size, interp="lanczos"):
    across = resize_matrix(image.shape[1], size[0], interp)
    down = resize_matrix(image.shape[0], size[1], interp)
    return np.moveaxis(down @ np.moveaxis(image.astype(float), 2, 0) @ across.T, 0, 2)


def correlate(image, kernel, border="replicate"):
    """As SciPy's ndimage.correlate, whose borders err for kernels far wider than the image."""
    kernel = np.array(kernel, float)
    top, left = kernel.shape[0] // 2, kernel.shape[1] // 2
    padded = np.pad(image.astype(float), [(top, top), (left, left), (0, 0)], PAD_MODES[border])
    windows = np.lib.stride_tricks.sliding_window_view(padded, kernel.shape, axis=(0, 1))
    return np.einsum("yxcij,ij->yxc", windows[: image.shape[0], : image.shape[1]], kernel)


def separable(image, taps, border):
    taps = taps / taps.sum()
    return correlate(correlate(image, taps[None, :], border), taps[:, None], border)


def gaussian(image, sigma, border="replicate"):
    radius = math.floor(4 * sigma + 0.5)
    return separable(image, np.exp(-0.5 * (np.arange(-radius, radius + 1) / sigma) ** 2), border)


def box(image, side, border="replicate"):
    return separable(image, np.ones(side), border)


def weighted(operation, image):
    """Filters the last channel as alpha, and colour weighted by it."""
    alpha = image[..., -1:].astype(float)
    colour, alpha = operation(image[..., :-1] * alpha), operation(alpha)
    colour = np.divide(colour, alpha, out=np.zeros_like(colour), where=alpha > 0)
    return np.dstack([colour, alpha])


def to_linear(value):
    return np.where(value <= 0.04045, value / 12.92, ((value + 0.055) / 1.055) ** 2.4)


def from_linear(value):
    curved = 1.055 * np.maximum(value, 0) ** (1 / 2.4) - 0.055
    return np.where(value <= 0.0031308, value * 12.92, curved)


def kernel_text(kernel):
    return ";".join(",".join(str(weight) for weight in row) for row in np.array(kernel).tolist())
