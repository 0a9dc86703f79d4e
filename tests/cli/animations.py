"""Makes files of several frames, and reads them back with Pillow."""

import io
import struct
import zlib

import numpy as np
from arrays import noise
from image_files import chunk, filtered_rows, png_head
from PIL import Image, ImageSequence

KEEP, CLEAR, RESTORE = range(3)


def moving_square(count=5, width=48, height=32, channels=3):
    """Noise, over which a square moves."""
    frames = [noise(width, height, channels) for _ in range(count)]
    for number, frame in enumerate(frames):
        frame[5:16, 3 + 5 * number : 14 + 5 * number] = 255 - 7 * number
    return frames


def apng(width, height, patches, plays=0, hidden=None):
    """A patch is (pixels, x, y, disposal, blends), and is shown for its number in 1/25 s."""
    colour_type = {1: 0, 2: 4, 3: 2, 4: 6}[patches[0][0].shape[2]]
    file = png_head(width, height, 8, colour_type)
    file += chunk(b"acTL", struct.pack(">II", len(patches), plays))
    if hidden is not None:
        file += chunk(b"IDAT", zlib.compress(filtered_rows(hidden, 8)))
    sequence = 0
    for number, (pixels, x, y, disposal, blends) in enumerate(patches, 1):
        size = pixels.shape[1::-1]
        control = struct.pack(">5I2H2B", sequence, *size, x, y, number, 25, disposal, blends)
        data = zlib.compress(filtered_rows(pixels, 8))
        file += chunk(b"fcTL", control)
        if number == 1 and hidden is None:
            file += chunk(b"IDAT", data)
            sequence += 1
        else:
            file += chunk(b"fdAT", struct.pack(">I", sequence + 1) + data)
            sequence += 2
    return file + chunk(b"IEND")


def whole_frames_apng(frames, plays=0):
    return apng(*frames[0].shape[1::-1], [(frame, 0, 0, KEEP, False) for frame in frames], plays)


def saved(frames, file_format, **options):
    images = [Image.fromarray(frame.squeeze()) for frame in frames]
    file = io.BytesIO()
    images[0].save(file, file_format, save_all=True, append_images=images[1:], **options)
    return file.getvalue()


def visible(image):
    """Without the colours of invisible pixels."""
    return image * (image[..., -1:] > 0) if image.shape[2] % 2 == 0 else image


def frames_of(file, mode=None):
    image = Image.open(io.BytesIO(file))
    frames = ImageSequence.Iterator(image)
    return [np.atleast_3d(frame.convert(mode) if mode else frame) for frame in frames]


def delays_of(file):
    delays = []
    for frame in ImageSequence.Iterator(Image.open(io.BytesIO(file))):
        frame.load()
        delays.append(round(frame.info["duration"]))
    return delays


def split(program, data, options=""):
    """Every frame as the program reads it."""
    (program.folder / "whole").write_bytes(data)
    done = program(*options.split(), "--pages", "all", "-o", "split/{n}.npy", "whole")
    assert done.stderr == ""
    paths = sorted((program.folder / "split").iterdir(), key=lambda path: int(path.stem))
    frames = [np.atleast_3d(np.load(path)) for path in paths]
    for path in paths:
        path.unlink()
    return frames


def assert_same_frames(actual, expected, tolerance=0):
    assert [frame.shape for frame in actual] == [frame.shape for frame in expected]
    for number, (one, other) in enumerate(zip(actual, expected, strict=True), 1):
        difference = np.abs(visible(one).astype(float) - visible(other))
        assert difference.max() <= tolerance, f"frame {number}"


def resized(frames, size):
    images = (Image.fromarray(frame.squeeze()) for frame in frames)
    return [np.atleast_3d(image.resize(size, Image.LANCZOS)) for image in images]
