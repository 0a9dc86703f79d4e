"""Kernels by name, as rows, and as files in each dialect."""

import itertools
from collections.abc import Iterable

ROWS = [["1", "-2.5", "1e-3"], ["0", "4.000", "0.25"], ["1", "2", "1"]]


def seeds() -> Iterable[bytes]:
    yield from (b"sobel", b"emboss", b"1,2,1;2,4,2;1,2,1", b"1 2; 3 4;", b"0,25\n0,5\n0,25\n")
    yield from (b",a,b\n0,1,2\n1,3,4\n", b"0,1,2\n" * 4, b"1,#N/A,nan\n", b"1,2;\n3,4;\n")
    yield from (b"1," * 255, b"1\n" * 255, b"1;" * 255)
    for separator, mark, quote, encoding in itertools.product(
        [",", " ", "\t", ";"], ".,", ["", '"'], ["utf-8-sig", "utf-16"]
    ):
        lines = [separator.join(quote + n.replace(".", mark) + quote for n in row) for row in ROWS]
        yield "\r\n".join(["Blur 3", "# note", "", *lines]).encode(encoding)
