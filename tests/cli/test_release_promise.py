"""A script that was written against release 728b8ae keeps working.

release_promise.txt holds commands, each followed by what that release did. To record more, add
their lines and run this file as a script, with GPUFILTER naming a build of the release.
"""

import io
import json
import os
import re
import subprocess
import tempfile
import zlib
from pathlib import Path

import numpy as np
import pytest
from batches import contents
from image_files import rgb_profile
from PIL import Image, JpegImagePlugin
from program import PATH, built_with

TABLE = Path(__file__).with_name("release_promise.txt")
REPORT_FIELDS = [
    "input",
    "output",
    "status",
    "width",
    "height",
    "device",
    "decoder",
    "encoder",
    "frame",
]
LIBRARIES = {"webp": "libwebp", "tif": "libtiff", "p3.png": "lcms2"}


def picture(file_format, width=48, height=32, channels=3, **options):
    y, x, c = np.ogrid[:height, :width, :channels]
    samples = (x * x * 3 + y * (7 + 5 * c) + x * y + 60 * c).astype(np.uint8)
    file = io.BytesIO()
    Image.fromarray(samples.squeeze()).save(file, file_format, **options)
    return file.getvalue()


def inputs():
    sideways = Image.Exif()
    sideways[0x0112] = 6
    return {
        "a.png": picture("PNG"),
        "b.jpg": picture("JPEG", 64, 40),
        "alpha.png": picture("PNG", channels=4),
        "grey.pgm": picture("PPM", channels=1),
        "p3.png": picture("PNG", icc_profile=rgb_profile()),
        "turned.jpg": picture("JPEG", exif=sideways.tobytes(), dpi=(300, 300)),
        "cut.pgm": picture("PPM", channels=1)[:-100],
        "bad.png": b"no image",
        "frames.ppm": picture("PPM", 8, 6) + picture("PPM", 10, 4),
        "tree/one.png": picture("PNG", 9, 7),
        "tree/deep/two.JPG": picture("JPEG", 16, 8),
        "tree/deep/notes.txt": b"words",
        "kernel.csv": b"1,2,1\n2,4,2\n1,2,1\n",
        "list": b"a.png\nb.jpg\n",
    }


def describe_image(data):
    if data.startswith(b"\x93NUMPY"):
        array = np.load(io.BytesIO(data))
        return f"NPY {array.shape} {array.dtype} {zlib.crc32(array.tobytes()):08x}"
    if data.startswith((b"P7", b"PF")):
        return f"{data[:2].decode()} {zlib.crc32(data):08x}"
    with Image.open(io.BytesIO(data)) as image:
        words = [image.format, "{}x{}".format(*image.size), image.mode]
        if image.format == "JPEG":
            words.append(f"dc={image.quantization[0][0]}")
            words.append(f"sampling={JpegImagePlugin.get_sampling(image)}")
        elif data[12:16] == b"VP8 ":
            words.append("lossy")
        else:
            words.append(f"{zlib.crc32(np.asarray(image).tobytes()):08x}")
        words += [key for key in ("progressive", "icc_profile", "exif") if image.info.get(key)]
        if image.getexif().get(0x0112, 1) != 1:
            words.append(f"orientation={image.getexif()[0x0112]}")
    return " ".join(words)


def describe_record(line):
    """Later releases may add fields, and may reword messages."""
    record = json.loads(line)
    assert {"decode", "upload", "filter", "download", "encode"} <= record["ms"].keys()
    words = [f"{key}={json.dumps(record[key])}" for key in REPORT_FIELDS if key in record]
    words.append("error=null" if record["error"] is None else "error")
    return " ".join(words + ["warning"] * ("warning" in record))


def describe_text(data):
    lines = data.decode().splitlines()
    if data.startswith(b"{"):
        return sorted(map(describe_record, lines))
    return lines


def observe(command, folder):
    """The exit status, what was printed, and each file that was written."""
    before = inputs()
    for name, data in before.items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_bytes(data)
    environment = {key: text for key, text in os.environ.items() if "GPUFILTER" not in key}
    environment |= {"PATH": f"{PATH.parent}:{os.environ['PATH']}", "CUDA_VISIBLE_DEVICES": ""}
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", command],
        cwd=folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=600,
        check=False,
    )
    lines = [f"exit {done.returncode}" + ", with a message" * bool(done.stderr)]
    lines += [f"> {line}" for line in describe_text(done.stdout)]
    after = contents(folder)
    assert before.keys() <= after.keys()
    for name, data in sorted(after.items() - before.items()):
        found = describe_text(data) if name.endswith(".jsonl") else [describe_image(data)]
        lines += [f"{name}: {line}" for line in found]
    return lines


def promises():
    entries = (entry.strip().split("\n") for entry in re.split(r"(?m)^\$ ", TABLE.read_text())[1:])
    return {command: outcome for command, *outcome in entries}


@pytest.mark.parametrize("command", promises())
def test_a_command_does_what_the_release_did(command, tmp_path):
    for word, library in LIBRARIES.items():
        if word in command and not built_with(library):
            pytest.skip(f"built without {library}")
    assert observe(command, tmp_path) == promises()[command]


def record() -> None:
    entries = []
    for command in promises():
        with tempfile.TemporaryDirectory() as folder:
            entries.append("\n".join([f"$ {command}", *observe(command, Path(folder)), ""]))
    TABLE.write_text("\n".join(entries))


if __name__ == "__main__":
    record()
