"""Files that are not images, and those over a limit."""

import functools
import resource
import struct
import zlib

import oracle
import program
import pytest
from arrays import encode, noise
from image_files import chunk, png, png_head, scene, tiff
from program import built_with
from sampled_jpeg import segment
from verdicts import assert_refused, pixels

MIB = 1 << 20


@functools.cache
def is_sanitized():
    """Sanitizers reserve terabytes of addresses, so no cap on those can apply."""
    binary = program.PATH.read_bytes()
    return b"__asan_init" in binary or b"__tsan_init" in binary


def cap_memory_and_time():
    resource.setrlimit(resource.RLIMIT_CPU, (5, 5))
    if not is_sanitized():
        resource.setrlimit(resource.RLIMIT_DATA, (160 * MIB, 160 * MIB))


def assert_refused_at_once(gpufilter, file, cause):
    assert_refused(gpufilter, file, cause, "-j 1", preexec_fn=cap_memory_and_time)


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"", "empty"),
        (b"P", "known format"),
        (b"Plain words\n", "known format"),
        (b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom", "video"),
        (b"%PDF-1.7\n", "PDF"),
        (b"\n <!DOCTYPE HTML>\n<title>404</title>", "HTML"),
        (b'<?xml version="1.0"?><svg/>', "SVG"),
        (b"\x93NUMPY\1\0", "npy"),
        (b"\xff\xd8\xff\xd9", "no image"),
        (b"\xff\xd8" + segment(0xC1, b"\x0c\0\1\0\1\1\1\x11\0"), "12-bit JPEG"),
        (b"\xff\xd8" + segment(0xC3, b"\x08\0\1\0\1\1\1\x11\0"), "lossless JPEG"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_what_cannot_be_read_is_named(gpufilter, file, cause):
    assert_refused(gpufilter, file, cause)


@pytest.mark.parametrize(
    ("library", "file"),
    [("libwebp", b"RIFF\0\0\0\0WEBPVP8 "), ("libtiff", b"II*\0\x08\0\0\0")],
    ids=["webp", "tiff"],
)
def test_a_missing_library_is_named(gpufilter, library, file):
    if built_with(library):
        pytest.skip(f"built with {library}")
    assert_refused(gpufilter, file, library)


def test_content_counts_and_not_the_name(gpufilter):
    (gpufilter.folder / "really-png.jpg").write_bytes(png(noise(3, 3)))
    assert gpufilter("really-png.jpg").stdout.startswith(b"\x89PNG")


@pytest.mark.parametrize("file_format", ["jpeg", "png"])
def test_truncation_is_not_taken_for_success(each_device, file_format):
    file = oracle.saved(scene(320, 240), file_format)
    assert_refused(each_device, file[: len(file) // 2], "truncated", "-r 50%")


def claiming(file_format, width, height):
    """A small file whose header gives that size."""
    if file_format == "png":
        return png_head(width, height, 16, 6, True) + png(noise(2, 2))[33:]
    if file_format == "pnm":
        return f"P6 {width} {height} 65535\n".encode() + bytes(99)
    if file_format == "tiff":
        if not built_with("libtiff"):
            pytest.skip("built without libtiff")
        file = tiff(noise(2, 2), 2)
        for tag, side in [(256, width), (257, height)]:
            file = file.replace(*(struct.pack("<HHII", tag, 4, 1, value) for value in [2, side]))
        return file
    file = oracle.saved(noise(17, 17), "jpeg", progressive=True)
    return file.replace(b"\x08\0\x11\0\x11", struct.pack(">BHH", 8, height, width))


@pytest.mark.parametrize("file_format", ["png", "jpeg", "pnm", "tiff"])
def test_too_many_pixels(gpufilter, file_format):
    assert_refused_at_once(gpufilter, claiming(file_format, 32768, 32769), "1073741824 pixels")


@pytest.mark.parametrize("size", [(1_000_001, 1), (1, 1_000_001), (2**31 - 1, 2)], ids=str)
@pytest.mark.parametrize("file_format", ["png", "pnm", "tiff"])
def test_too_long_a_side(gpufilter, file_format, size):
    assert_refused_at_once(gpufilter, claiming(file_format, *size), "1000000")


def test_the_limits_themselves_are_allowed(gpufilter):
    assert pixels(gpufilter, png(noise(10, 10)), "--max-pixels 100").shape == (10, 10, 3)
    assert_refused(gpufilter, png(noise(10, 10)), "99 pixels", "--max-pixels 99")
    assert pixels(gpufilter, png(noise(1_000_000, 1, 1))).shape == (1, 1_000_000, 1)


def test_a_side_that_jpeg_cannot_hold(gpufilter):
    done = gpufilter("-", "out.jpg", stdin=encode(noise(65501, 1)), status=1)
    assert "65500" in done.stderr
    assert not (gpufilter.folder / "out.jpg").exists()


def test_too_many_scans(gpufilter):
    file = claiming("jpeg", 30000, 30000)
    last = file[file.rindex(b"\xff\xda") : -2]
    scans = file.count(b"\xff\xda")
    assert_refused_at_once(gpufilter, file[:-2] + last * (501 - scans) + file[-2:], "500 scans")
    assert b"30000x30000" in gpufilter("--info", "-", stdin=file[:-2] + last * (500 - scans)).stdout


def test_too_much_metadata(gpufilter):
    packer = zlib.compressobj(1)
    bomb = b"".join(packer.compress(bytes(MIB)) for _ in range(200)) + packer.flush()
    jpeg = oracle.saved(noise(4, 4), "jpeg")
    for file in [
        png(noise(4, 4), before=chunk(b"iCCP", b"name\0\0" + bomb)),
        png(noise(4, 4), after=chunk(b"iTXt", b"XML:com.adobe.xmp\0\1\0\0\0" + bomb)),
        png(noise(4, 4), before=chunk(b"tEXt", bytes(MIB)) * 17),
        jpeg[:2] + segment(0xE5, bytes(65533)) * 257 + jpeg[2:],
    ]:
        assert_refused_at_once(gpufilter, file, "16 MiB")
    assert pixels(gpufilter, png(noise(4, 4), before=chunk(b"tEXt", bytes(15 * MIB)))).size == 48


@pytest.mark.parametrize("file_format", ["png", "jpeg", "pnm"])
def test_a_huge_claim_within_the_limits_fails_cleanly(gpufilter, file_format):
    if is_sanitized():
        pytest.skip("memory cannot be capped under a sanitizer")
    (gpufilter.folder / "input").write_bytes(claiming(file_format, 30000, 30000))
    done = gpufilter("-j", 1, "input", "out.npy", status=1, preexec_fn=cap_memory_and_time)
    assert "out of memory" in done.stderr or "truncated" in done.stderr
