"""The peers of batches.py: `batch_peers.py MODULE JOB LIST FOLDER`, with a process for each core.

JOB is fit, small, blur, or for OpenCV and nvJPEG WIDTH,HEIGHT,EXTENSION,FLAGS.
Prints the seconds that the work took. libvips may shrink while it decodes, as it does by default.
"""

import subprocess
import sys
import time
from pathlib import Path

from cpu_libraries import LEAST_AMPLITUDE, Pairs, seconds_in_processes


def fitted(width: int, height: int) -> tuple[int, int]:
    scale = 1024 / max(width, height)
    return round(width * scale), round(height * scale)


def size_for(job: str, width: int, height: int) -> tuple[int, int]:
    if "," in job:
        return int(job.split(",", maxsplit=1)[0]), int(job.split(",")[1])
    return fitted(width, height) if job == "fit" else (224, 224)


def with_pyvips(job: str, source: str, output: str) -> None:
    import pyvips

    pyvips.cache_set_max(0)
    if job == "fit":
        image = pyvips.Image.thumbnail(source, 1024)
    else:
        image = pyvips.Image.new_from_file(source, access="sequential")
    if job == "small":
        image = image.resize(224 / image.width, vscale=224 / image.height, kernel="linear")
    elif job == "blur":
        image = image.gaussblur(8, min_ampl=LEAST_AMPLITUDE)
    image.write_to_file(output, Q=85, keep=0)


def with_opencv(job: str, source: str, output: str) -> None:
    import cv2

    cv2.setNumThreads(1)
    image = cv2.imread(source, cv2.IMREAD_COLOR if job == "small" else cv2.IMREAD_UNCHANGED)
    if job == "fit" or "," in job:
        size = size_for(job, image.shape[1], image.shape[0])
        image = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    elif job == "small":
        image = cv2.resize(image, (224, 224), interpolation=cv2.INTER_LINEAR)
    else:
        image = cv2.GaussianBlur(image, (65, 65), 8)
    jpeg = [cv2.IMWRITE_JPEG_QUALITY, 85, cv2.IMWRITE_JPEG_PROGRESSIVE, int("progressive" in job)]
    cv2.imwrite(output, image, jpeg if output.endswith("jpg") else [])


def with_pillow(job: str, source: str, output: str) -> None:
    from PIL import Image, ImageFilter

    with Image.open(source) as image:
        if job == "fit":
            result = image.resize(fitted(*image.size), Image.Resampling.LANCZOS)
        elif job == "small":
            result = image.resize((224, 224), Image.Resampling.BILINEAR)
        else:
            result = image.filter(ImageFilter.GaussianBlur(8))
        result.save(output, quality=85)


def seconds_with_nvjpeg(job: str, pairs: Pairs) -> float:
    """torchvision hands batches to nvJPEG. The pixels stay on the GPU until they are encoded."""
    import torch
    from torchvision import io

    def convert(batch: Pairs) -> None:
        files = [io.read_file(source) for source, _ in batch]
        results = []
        for image in io.decode_jpeg(files, device="cuda"):
            width, height = size_for(job, image.shape[2], image.shape[1])
            mode = "bilinear" if job == "small" else "bicubic"
            small = torch.nn.functional.interpolate(
                image[None].half(), (height, width), mode=mode, antialias=True
            )
            results.append(small[0].round_().clamp_(0, 255).byte())
        for (_, output), data in zip(batch, io.encode_jpeg(results, quality=85), strict=True):
            io.write_file(output, data.cpu())

    size = 250 if job == "small" else 40
    convert(pairs[:size])
    start = time.perf_counter()
    for first in range(0, len(pairs), size):
        convert(pairs[first : first + size])
    return time.perf_counter() - start


def seconds_apart(module: str, job: str, listing: Path, folder: Path) -> float:
    """Runs this file, so that the peer has an interpreter of its own."""
    command = [sys.executable, __file__, module, job, str(listing), str(folder)]
    return float(subprocess.check_output(command))


PEERS = {"pyvips": with_pyvips, "cv2": with_opencv, "PIL": with_pillow}

if __name__ == "__main__":
    module, job, listing, folder = sys.argv[1:]
    names = Path(listing).read_text().splitlines()
    extension = job.split(",")[2] if "," in job else "jpg"
    pairs = [(name, f"{folder}/{Path(name).stem}.{extension}") for name in names]
    if module == "torchvision":
        print(seconds_with_nvjpeg(job, pairs))
    else:
        print(seconds_in_processes(module, PEERS[module], job, pairs))
