"""The peers of cpu.py that are libraries: `cpu_libraries.py MODULE JOB IN OUT [IN OUT]...`.

Prints the seconds that the work took, without those for starting Python and loading the library.
Several files are shared among a process for each core.
"""

import importlib
import importlib.util
import multiprocessing
import os
import sys
import time
from collections.abc import Callable
from multiprocessing.synchronize import Barrier

Peer = Callable[[str, str, str], None]
Pairs = list[tuple[str, str]]

# libvips cuts a Gaussian off below this, the least it takes: for sigma 2 at radius 7, to our 8.
LEAST_AMPLITUDE = 0.001


def has(module: str) -> bool:
    return importlib.util.find_spec(module) is not None


def with_pyvips(job: str, source: str, output: str) -> None:
    import pyvips

    if job == "stretch":
        image = pyvips.Image.thumbnail(source, 300, height=400, size="force")
    elif job == "fit":
        image = pyvips.Image.thumbnail(source, 1024)
    else:
        image = pyvips.Image.new_from_file(source, access="sequential")
    if job == "blur":
        image = image.gaussblur(2, min_ampl=LEAST_AMPLITUDE)
    image.write_to_file(output, keep=0, **({"Q": 85} if output.endswith(".jpg") else {}))


def with_opencv(job: str, source: str, output: str) -> None:
    import cv2

    cv2.setNumThreads(1)
    image = cv2.imread(source, cv2.IMREAD_REDUCED_COLOR_2)
    size = (1024, round(1024 * image.shape[0] / image.shape[1]))
    small = cv2.resize(image, size, interpolation=cv2.INTER_AREA)
    cv2.imwrite(output, small, [cv2.IMWRITE_JPEG_QUALITY, 85])


def with_pillow(job: str, source: str, output: str) -> None:
    from PIL import Image

    with Image.open(source) as image:
        image.draft("RGB", (2048, 2048 * image.height // image.width))
        image.thumbnail((1024, 1024))
        image.save(output, quality=85)


PEERS = {"pyvips": with_pyvips, "cv2": with_opencv, "PIL": with_pillow}


def work(module: str, peer: Peer, job: str, pairs: Pairs, together: Barrier) -> None:
    try:
        importlib.import_module(module)
        together.wait()
        for source, output in pairs:
            peer(job, source, output)
        together.wait()
    except BaseException:
        together.abort()
        raise


def seconds_in_processes(module: str, peer: Peer, job: str, pairs: Pairs) -> float:
    count = min(len(os.sched_getaffinity(0)), len(pairs))
    if count > 1:
        os.environ["VIPS_CONCURRENCY"] = "1"
    together = multiprocessing.Barrier(count + 1)
    for i in range(count):
        share = (module, peer, job, pairs[i::count], together)
        multiprocessing.Process(target=work, args=share).start()
    together.wait()
    start = time.perf_counter()
    together.wait()
    return time.perf_counter() - start


def main() -> None:
    module, job, *files = sys.argv[1:]
    pairs = list(zip(files[::2], files[1::2], strict=True))
    print(seconds_in_processes(module, PEERS[module], job, pairs))


if __name__ == "__main__":
    main()
