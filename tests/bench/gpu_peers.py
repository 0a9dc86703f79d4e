"""The peers of kernels.py: NPP, PyTorch and CV-CUDA, all working on PyTorch's device memory."""

import ctypes
import functools
import importlib
import importlib.util
import statistics
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch
from numpy.typing import NDArray

Pixels = NDArray[Any]
NPP_INTERPOLATION = {"box": 8, "lanczos": 16, "bicubic": 4}
NPP_REPLICATE = 2
NPP_ONE = 1 << 14  # the divisor of integer weights


@dataclass
class Contender:
    """`run` queues the work, and `result` gives its picture with rows, columns and channels."""

    name: str
    run: Callable[[], object]
    result: Callable[[], Pixels]


def median_ms(run: Callable[[], object], repeats: int = 15) -> float:
    """Between events, behind a kernel that idles, so that Python's delays do not count."""
    times: list[float] = []
    while len(times) < repeats and sum(times) < 300:
        start, stop = (torch.cuda.Event(enable_timing=True) for _ in range(2))
        torch.cuda._sleep(1_000_000)
        start.record()
        run()
        stop.record()
        stop.synchronize()
        times.append(start.elapsed_time(stop))
    return float(statistics.median(times))


def upload(pixels: Pixels) -> Any:
    return torch.from_numpy(np.ascontiguousarray(pixels).view(np.uint8)).cuda()


def copy_ms(pixels: Pixels) -> float:
    source = upload(pixels)
    target = torch.empty_like(source)
    return median_ms(lambda: target.copy_(source))


class Pair(ctypes.Structure):
    _fields_ = (("x", ctypes.c_int), ("y", ctypes.c_int))


class Rectangle(ctypes.Structure):
    _fields_ = (("corner", Pair), ("size", Pair))


class StreamContext(ctypes.Structure):
    _fields_ = (
        ("stream", ctypes.c_void_p),
        ("device", ctypes.c_int),
        ("multiprocessors", ctypes.c_int),
        ("threads_per_multiprocessor", ctypes.c_int),
        ("threads_per_block", ctypes.c_int),
        ("shared_per_block", ctypes.c_size_t),
        ("major", ctypes.c_int),
        ("minor", ctypes.c_int),
        ("stream_flags", ctypes.c_uint),
        ("reserved", ctypes.c_int),
    )


class Surface:
    """An image with its rows aligned, as NPP's own allocator would give it."""

    def __init__(self, like: Pixels, size: tuple[int, int] | None = None) -> None:
        width, height = size or (like.shape[1], like.shape[0])
        self.dtype, self.channels = like.dtype, like.shape[2]
        self.size = Pair(width, height)
        row_bytes = width * self.channels * like.itemsize
        self.memory = torch.zeros(height, -(-row_bytes // 512) * 512, dtype=torch.uint8, device=0)
        self.rows = self.memory[:, :row_bytes]
        self.at = (ctypes.c_void_p(self.memory.data_ptr()), self.memory.shape[1])
        if size is None:
            self.rows.copy_(upload(like).reshape(height, row_bytes))

    def download(self) -> Pixels:
        pixels: Pixels = self.rows.contiguous().cpu().numpy().view(self.dtype)
        return pixels.reshape(self.size.y, self.size.x, self.channels)


class Npp:
    def __init__(self, folder: Path) -> None:
        self.libraries = [
            ctypes.CDLL(str(folder / f"libnpp{name}.so"), ctypes.RTLD_GLOBAL)
            for name in ("c", "if", "ig", "im")
        ]
        gpu = torch.cuda.get_device_properties(0)
        counts = (gpu.multi_processor_count, gpu.max_threads_per_multi_processor, 1024, 48 * 1024)
        self.context = StreamContext(None, 0, *counts, gpu.major, gpu.minor)

    def call(self, name: str, image: Surface, *arguments: object) -> None:
        symbol = f"nppi{name}_{8 * image.dtype.itemsize}u_C{image.channels}R_Ctx"
        library = next(each for each in self.libraries if hasattr(each, symbol))
        if (
            status := getattr(library, symbol)(*image.at, image.size, *arguments, self.context)
        ) < 0:
            raise RuntimeError(f"{symbol} gave {status}")

    def resize(self, pixels: Pixels, size: tuple[int, int], interp: str) -> list[Contender]:
        source, out = Surface(pixels), Surface(pixels, size)
        whole, frame = Rectangle(Pair(), source.size), Rectangle(Pair(), out.size)
        rest = (whole, *out.at, out.size, frame, NPP_INTERPOLATION[interp])
        return [Contender("NPP", lambda: self.call("Resize", source, *rest), out.download)]

    def median(self, pixels: Pixels, side: int) -> list[Contender]:
        """NPP's way with borders reads out of bounds beyond 7x7. The other gets them for free."""
        reach = (side // 2, side // 2)
        padded = Surface(np.pad(pixels, (reach, reach, (0, 0)), "edge"))
        source, out = Surface(pixels), Surface(pixels, (pixels.shape[1], pixels.shape[0]))
        mask, size, library = Pair(side, side), ctypes.c_uint(), self.libraries[1]
        library.nppiFilterMedianGetBufferSize_8u_C3R_Ctx(
            out.size, mask, ctypes.byref(size), self.context
        )
        scratch = torch.zeros(max(size.value, 2**30), dtype=torch.uint8, device=0)

        def run(has_border: bool) -> None:
            rest = (*out.at, out.size, mask, Pair(*reach), ctypes.c_void_p(scratch.data_ptr()))
            inside = ctypes.c_void_p(padded.memory[side // 2, side // 2 * 3 :].data_ptr())
            if has_border:
                self.call("FilterMedianBorder", source, Pair(), *rest, NPP_REPLICATE)
            else:
                library.nppiFilterMedian_8u_C3R_Ctx(inside, padded.at[1], *rest, self.context)

        ways = [False, True] if side <= 7 else [False]
        return [Contender("NPP", functools.partial(run, way), out.download) for way in ways]

    def dilate(self, pixels: Pixels, side: int) -> list[Contender]:
        source, out = Surface(pixels), Surface(pixels, (pixels.shape[1], pixels.shape[0]))
        mask = torch.ones(side * side, dtype=torch.uint8, device=0)

        def contender(name: str, *shape: object) -> Contender:
            rest = (Pair(), *out.at, out.size, *shape, NPP_REPLICATE)

            def run(_kept_alive: object = mask) -> None:
                self.call(name, source, *rest)

            return Contender("NPP", run, out.download)

        window = (Pair(side, side), Pair(side // 2, side // 2))
        ways = [
            contender("DilateBorder", ctypes.c_void_p(mask.data_ptr()), *window),
            contender("FilterMaxBorder", *window),
        ]
        return ways + [contender("Dilate3x3Border")] * (side == 3)

    def bilateral(self, pixels: Pixels, sigma: float, spread: float) -> list[Contender]:
        source, out = Surface(pixels), Surface(pixels, (pixels.shape[1], pixels.shape[0]))
        squares = (ctypes.c_float(spread**2), ctypes.c_float(sigma**2))
        rest = (Pair(), *out.at, out.size, int(2 * sigma), 1, *squares, NPP_REPLICATE)
        return [
            Contender(
                "NPP", lambda: self.call("FilterBilateralGaussBorder", source, *rest), out.download
            )
        ]

    def rotate(self, pixels: Pixels, degrees: float) -> list[Contender]:
        """NPP leaves the corners alone, and is not charged for filling them."""
        cos, sin = np.cos(np.radians(degrees)), np.sin(np.radians(degrees))
        height, width = pixels.shape[:2]
        canvas = (
            int(np.ceil(width * cos + height * sin)),
            int(np.ceil(width * sin + height * cos)),
        )
        source, out = Surface(pixels), Surface(pixels, canvas)
        out.memory.fill_(255)
        symbol = self.libraries[2].nppiRotate_8u_C3R_Ctx
        whole, frame = Rectangle(Pair(), source.size), Rectangle(Pair(), out.size)
        numbers = map(ctypes.c_double, (-degrees, height * sin, 0))
        arguments = (source.at[0], source.size, source.at[1], whole, *out.at, frame, *numbers)
        return [
            Contender(
                "NPP",
                lambda: symbol(*arguments, NPP_INTERPOLATION["bicubic"], self.context),
                out.download,
            )
        ]

    def convolve(self, pixels: Pixels, kernel: Pixels) -> list[Contender]:
        """A kernel of one dimension is run along rows, then columns. Both weight types compete."""
        size = (pixels.shape[1], pixels.shape[0])
        source, middle, out = Surface(pixels), Surface(pixels, size), Surface(pixels, size)
        side = len(kernel)

        def contender(suffix: str, weights: Pixels, *divisor: int) -> Contender:
            table = upload(np.flip(weights))

            def apply(name: str, start: Surface, end: Surface, *shape: object) -> None:
                mask = (ctypes.c_void_p(table.data_ptr()), *shape, *divisor, NPP_REPLICATE)
                self.call(f"Filter{name}Border{suffix}", start, Pair(), *end.at, end.size, *mask)

            def run() -> None:
                if kernel.ndim == 2:
                    apply("", source, out, Pair(side, side), Pair(side // 2, side // 2))
                else:
                    apply("Row", source, middle, side, side // 2)
                    apply("Column", middle, out, side, side // 2)

            return Contender("NPP", run, out.download)

        integers = np.round(kernel * NPP_ONE).astype(np.int32)
        return [
            contender("32f", kernel.astype(np.float32)),
            contender("", integers, int(integers.sum())),
        ]


def torch_resize(pixels: Pixels, size: tuple[int, int]) -> list[Contender]:
    """It has no 8-bit kernel. It gets floats, in both layouts, and pays for no conversion."""

    def contender(layout: Any) -> Contender:
        source = upload(pixels).permute(2, 0, 1)[None].float().contiguous(memory_format=layout)

        def run() -> Any:
            return torch.nn.functional.interpolate(
                source, size[::-1], mode="bicubic", antialias=True
            )

        return Contender("PyTorch", run, lambda: run()[0].permute(1, 2, 0).cpu().numpy())

    return [contender(torch.contiguous_format), contender(torch.channels_last)]


def cvcuda_operator(
    pixels: Pixels, size: tuple[int, int], name: str, apply: Callable[[Any, Any, Any], object]
) -> list[Contender]:
    """`apply` takes the module, the output and the input. Empty where CV-CUDA is not installed."""
    if importlib.util.find_spec("cvcuda") is None:
        return []
    cvcuda = importlib.import_module("cvcuda")
    out = torch.zeros(1, size[1], size[0], pixels.shape[2], dtype=torch.uint8, device=0)
    source, target = (cvcuda.as_tensor(image, "NHWC") for image in (upload(pixels)[None], out))
    return [
        Contender(
            f"CV-CUDA {name}", lambda: apply(cvcuda, target, source), lambda: out[0].cpu().numpy()
        )
    ]


def cvcuda_resize(pixels: Pixels, size: tuple[int, int], interp: str) -> list[Contender]:
    name = {"lanczos": "LANCZOS", "bicubic": "CUBIC"}[interp]

    def high_quality(cvcuda: Any, out: Any, source: Any) -> None:
        cvcuda.hq_resize_into(
            out, source, interpolation=getattr(cvcuda.Interp, name), antialias=True
        )

    def as_pillow(cvcuda: Any, out: Any, source: Any) -> None:
        cvcuda.pillowresize_into(out, source, cvcuda.Format.RGB8, getattr(cvcuda.Interp, name))

    return [
        *cvcuda_operator(pixels, size, "HQResize", high_quality),
        *cvcuda_operator(pixels, size, "PillowResize", as_pillow),
    ]


def cvcuda_gaussian(pixels: Pixels, taps: int, sigma: float) -> list[Contender]:
    def blur(cvcuda: Any, out: Any, source: Any) -> None:
        cvcuda.gaussian_into(out, source, (taps, taps), (sigma, sigma), cvcuda.Border.REPLICATE)

    return cvcuda_operator(pixels, (pixels.shape[1], pixels.shape[0]), "Gaussian", blur)
