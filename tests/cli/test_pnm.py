"""PBM, PGM, PPM, PAM, PFM and npy."""

import io

import numpy as np
import oracle
import pytest
from arrays import assert_equal, encode, grey, noise
from verdicts import assert_refused, converted, pixels, pixels_with_warning


@pytest.mark.parametrize(
    ("file", "expected"),
    [
        (b"P1\n3 2\n010\n1 1 0", grey([[255, 0, 255], [0, 0, 255]])),
        (b"P4 9 2\n\x80\x80\x7f\x7f", grey([[0] + [255] * 7 + [0], [255] + [0] * 7 + [255]])),
        (b"P2\r\n# a\r\n3 # b\n1\t15\r\n0 # c\n 7 15", grey([[0, 119, 255]])),
        (b"P3 1 1 255 1 2 3\n", np.array([[[1, 2, 3]]], np.uint8)),
        (b"P5 2 1 255\n\n#", grey([[10, 35]])),
        (b"P5 3 1 100\n\0\x32\x64", grey([[0, 128, 255]])),
        (b"P5 3 1 1023\n\0\0\2\0\3\xff", grey([[0, 32800, 65535]], np.uint16)),
        (b"P5 1 1 65535\n\1\2 and more", grey([[258]], np.uint16)),
        (b"P7\n# a\nHEIGHT 1\nWIDTH 2\nMAXVAL 1\nDEPTH 1\nENDHDR\n\0\1", grey([[0, 255]])),
    ],
)
def test_reading(gpufilter, file, expected):
    assert_equal(pixels(gpufilter, file), expected)


@pytest.mark.parametrize(("order", "scale"), [("<", b"-1.0"), (">", b"1")])
def test_pfm_runs_from_the_bottom_in_either_byte_order(gpufilter, order, scale):
    file = b"Pf\n2 2\n" + scale + b"\n" + np.array([-3, 4, 0.25, 1], order + "f4").tobytes()
    assert_equal(pixels(gpufilter, file), grey([[0.25, 1], [-3, 4]], np.float32))


@pytest.mark.parametrize(
    ("file", "cause"),
    [
        (b"P6\n4 4", "truncated"),
        (b"P6 4 4 255\n" + bytes(47), "truncated"),
        (b"P2 2 1 9 1", "truncated"),
        (b"PF 1 2 -1\n" + bytes(23), "truncated"),
        (b"P6 -4 4 255\n", "expected a number"),
        (b"P5 0 4 255\n", "empty"),
        (b"P5 1 1 0\n\0", "maximum value"),
        (b"P5 1 1 65536\n\0\0", "maximum value"),
        (b"P5 1 1 9\n\x0a", "over the maximum"),
        (b"P1 2 1 02", "0 or 1"),
        (b"P5 18446744073709551617 1 255\n\0", "too large"),
        (b"Pf 1 1 nan\n1234", "scale"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 5\nMAXVAL 255\nENDHDR\n12345", "5 channels"),
        (b"P7\nWIDTH 1\nHEIGHT 1\nDEPTH 4\nMAXVAL 255\nTUPLTYPE CMYK\nENDHDR\n1234", "CMYK"),
    ],
)
def test_bad_files(gpufilter, file, cause):
    assert_refused(gpufilter, file, cause)


@pytest.mark.parametrize(("dtype", "lost"), [(np.uint8, -1), (np.float32, 0)])
def test_tolerant_keeps_the_whole_rows(gpufilter, dtype, lost):
    image = noise(5, 4, 3, dtype)
    kept = pixels_with_warning(gpufilter, encode(image)[:-1], "truncated", "--tolerant")
    image[lost] = 0
    assert_equal(kept, image)


@pytest.mark.parametrize("channels", [1, 3])
def test_pnm_output_equals_pillows(gpufilter, channels):
    image = noise(300, 250, channels)
    assert converted(gpufilter, encode(image), "-F pnm") == oracle.saved(image, "ppm")


@pytest.mark.parametrize("dtype", [np.uint8, np.uint16])
@pytest.mark.parametrize("channels", [1, 2, 3, 4])
def test_pam_and_npy_hold_everything(gpufilter, channels, dtype):
    image = noise(7, 5, channels, dtype)
    gpufilter("-", "out.pam", stdin=encode(image))
    assert (gpufilter.folder / "out.pam").read_bytes() == encode(image)
    array = np.load(io.BytesIO(converted(gpufilter, encode(image), "-F npy")))
    assert_equal(array, image[..., 0] if channels == 1 else image)


@pytest.mark.parametrize("channels", [1, 3])
def test_pfm_output(gpufilter, channels):
    file = encode(noise(150, 120, channels, np.float32) * np.float32(3) - np.float32(1))
    assert converted(gpufilter, file, "-F pfm") == file


@pytest.mark.parametrize(("name", "magic"), [("a.pgm", b"P5"), ("a.PPM", b"P6"), ("a.pnm", b"P7")])
def test_the_extension_picks_the_variant(gpufilter, name, magic):
    gpufilter("-", name, stdin=encode(noise(3, 3, 4)))
    assert (gpufilter.folder / name).read_bytes()[:2] == magic
