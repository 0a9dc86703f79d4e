"""Puts NumPy arrays through the program. An image is always (height, width, channels)."""

import io

import numpy as np
from image_files import tiff
from program import built_with

TUPLE_TYPES = {1: "GRAYSCALE", 2: "GRAYSCALE_ALPHA", 3: "RGB", 4: "RGB_ALPHA"}


def white_of(dtype):
    return 1.0 if np.issubdtype(dtype, np.floating) else int(np.iinfo(dtype).max)


def noise(width, height, channels=3, dtype=np.uint8, seed=0):
    random = np.random.default_rng([seed, width, height, channels])
    shape = (height, width, channels)
    if dtype == np.float32:
        return random.random(shape, dtype=np.float32)
    return random.integers(0, white_of(dtype), shape, dtype=dtype, endpoint=True)


def layouts(width, height):
    """Noise of every depth and number of channels. Only TIFF can bring float with alpha."""
    return [
        noise(width, height, channels, dtype)
        for dtype in (np.uint8, np.uint16, np.float32)
        for channels in (1, 2, 3, 4)
        if dtype != np.float32 or channels % 2 or built_with("libtiff")
    ]


def flat(width, height, pixel, dtype=np.uint8):
    return np.tile(np.array(pixel, dtype), (height, width, 1))


def grey(rows, dtype=np.uint8):
    return np.array(rows, dtype)[..., None]


def encode(image):
    """As PAM, or for floats PFM or TIFF."""
    height, width, channels = image.shape
    if image.dtype == np.float32 and channels % 2 == 0:
        return tiff(image, channels // 2, {338: [2]})
    if image.dtype == np.float32:
        magic = {1: "Pf", 3: "PF"}[channels]
        return f"{magic}\n{width} {height}\n-1.0\n".encode() + image[::-1].astype("<f4").tobytes()
    header = (
        f"P7\nWIDTH {width}\nHEIGHT {height}\nDEPTH {channels}\nMAXVAL {white_of(image.dtype)}\n"
        f"TUPLTYPE {TUPLE_TYPES[channels]}\nENDHDR\n"
    )
    return header.encode() + image.astype(image.dtype.newbyteorder(">")).tobytes()


def load(npy):
    return np.atleast_3d(np.load(npy))


def filtered(program, image, options=""):
    """`image` is an array or the bytes of a file; `options` are split at spaces."""
    data = image if isinstance(image, bytes) else encode(image)
    done = program(*options.split(), "-F", "npy", stdin=data)
    assert done.stderr == ""
    return load(io.BytesIO(done.stdout))


def filtered_all(program, images, options=""):
    """Many images through one process."""
    names = [f"image-{number}" for number in range(len(images))]
    for name, image in zip(names, images, strict=True):
        (program.folder / name).write_bytes(image if isinstance(image, bytes) else encode(image))
    program(*options.split(), "-o", "{stem}.npy", *names)
    return [load(program.folder / f"{name}.npy") for name in names]


def resized_to_all(program, image, sizes, options=""):
    """One image to many (width, height) through one process."""
    names = [f"{width}x{height}" for width, height in sizes]
    (program.folder / "source").write_bytes(image if isinstance(image, bytes) else encode(image))
    program(*options.split(), "-r", ",".join(names), "-o", "{size}.npy", "source")
    return [load(program.folder / f"{name}.npy") for name in names]


def size_of(image):
    return image.shape[1], image.shape[0]


def assert_equal(actual, expected, label=""):
    assert (actual.shape, actual.dtype) == (expected.shape, expected.dtype), label
    np.testing.assert_array_equal(actual, expected, err_msg=str(label))


def assert_close(actual, exact, label="", tolerance=None):
    """Within one unit of the float64 result, which is clamped unless `actual` is float."""
    assert actual.shape == exact.shape, label
    if actual.dtype != np.float32:
        exact = np.clip(exact, 0, white_of(actual.dtype))
    if tolerance is None:
        tolerance = 2e-5 if actual.dtype == np.float32 else 1
    np.testing.assert_allclose(actual, exact, rtol=0, atol=tolerance, err_msg=str(label))
