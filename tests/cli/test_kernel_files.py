"""-K on files that NumPy and the csv module write. The dialects are in the unit tests."""

import csv

import arrays
import numpy as np
import oracle
import pytest

KERNEL = np.array([[0.5, 1, -0.25], [2, 0, 0.125]])
IMAGE = arrays.noise(9, 7)


def assert_filters_by(gpufilter, path, kernel=KERNEL):
    actual = arrays.filtered(gpufilter, IMAGE, f"-K {path.name}")
    arrays.assert_close(actual, oracle.correlate(IMAGE, kernel / kernel.sum()))


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"delimiter": ",", "header": "blur\n2 3", "footer": "end"},
        {"delimiter": ";", "fmt": "%g", "header": "a;b;c", "comments": ""},
        {"delimiter": "", "fmt": "%16.7e", "newline": "\r\n"},
    ],
)
def test_numpy_savetxt(gpufilter, tmp_path, options):
    np.savetxt(tmp_path / "kernel", KERNEL, **options)
    assert_filters_by(gpufilter, tmp_path / "kernel")


@pytest.mark.parametrize("encoding", ["utf-8", "utf-16-le", "utf-16-be"])
@pytest.mark.parametrize("delimiter", ",;\t")
def test_a_spreadsheet_with_decimal_commas(gpufilter, tmp_path, encoding, delimiter):
    rows = [[f"{weight:g}".replace(".", ",") for weight in row] for row in KERNEL]
    with open(tmp_path / "kernel", "w", encoding=encoding, newline="") as file:
        file.write("\ufeff")
        csv.writer(file, delimiter=delimiter).writerows([["Schärfe", "", ""], [""] * 3, *rows])
    assert_filters_by(gpufilter, tmp_path / "kernel")


def test_the_largest_kernel_in_full_precision(gpufilter, tmp_path):
    kernel = np.zeros((255, 255))
    kernel[0, 254] = kernel[127, 126] = 0.5
    np.savetxt(tmp_path / "kernel", kernel)
    top_right = IMAGE[:1, -1:].astype(float)
    left = np.hstack([IMAGE[:, :1], IMAGE[:, :-1]])
    arrays.assert_close(arrays.filtered(gpufilter, IMAGE, "-K kernel"), (top_right + left) / 2)


def test_a_kernel_from_standard_input(gpufilter, tmp_path):
    (tmp_path / "in.pam").write_bytes(arrays.encode(arrays.grey([[1, 2, 3]])))
    gpufilter("-K", "-", "in.pam", "out.npy", stdin=b"0 0 1\n")
    assert np.load(tmp_path / "out.npy").tolist() == [[2, 3, 3]]


def test_a_ragged_file_is_refused_by_name_and_line(gpufilter, tmp_path):
    (tmp_path / "k.csv").write_text("# blur\r\n1,2,1\r\n\r\n2,4\r\n")
    assert "'k.csv': line 4: expected 3 numbers" in gpufilter("-K", "k.csv", status=2).stderr


def test_a_binary_file_is_refused(gpufilter, tmp_path):
    np.save(tmp_path / "k.npy", KERNEL)
    assert "not text" in gpufilter("-K", "k.npy", status=2).stderr


def test_the_file_size_limit(gpufilter, tmp_path):
    path = tmp_path / "kernel"
    path.write_text("1".ljust(4 << 20))
    assert_filters_by(gpufilter, path, np.ones((1, 1)))
    path.write_text("1".ljust((4 << 20) + 1))
    for name in path, "/dev/zero":
        assert "limit of 4 MiB" in gpufilter("-K", name, status=2).stderr
