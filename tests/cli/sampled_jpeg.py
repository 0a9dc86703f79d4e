"""Writes baseline JPEG files with any sampling factors, which Pillow cannot."""

import itertools
import struct

import numpy as np
import oracle
from scipy import fft

QUANTUM = 8
ZIGZAG = sorted(np.ndindex(8, 8), key=lambda at: (sum(at), at[0] if sum(at) % 2 else at[1]))
# The code of a symbol is its place in the list: 4 bits for DC, 8 for AC.
DC_SYMBOLS = list(range(12))
AC_SYMBOLS = [0x00, 0xF0, *(run << 4 | size for run in range(16) for size in range(1, 11))]


def segment(marker, body):
    return struct.pack(">BBH", 0xFF, marker, len(body) + 2) + body


def huffman_table(kind, length, symbols):
    counts = [len(symbols) * (bits == length) for bits in range(1, 17)]
    return segment(0xC4, bytes([kind << 4, *counts, *symbols]))


def value_bits(value):
    size = abs(value).bit_length()
    return f"{value if value > 0 else value + (1 << size) - 1:0{size}b}" if value else ""


def block_bits(coefficients, previous_dc):
    bits = value_bits(coefficients[0] - previous_dc)
    bits, run = f"{len(bits):04b}{bits}", 0
    for value in map(value_bits, coefficients[1:]):
        if value:
            symbols = [0xF0] * (run // 16) + [run % 16 << 4 | len(value)]
            bits += "".join(f"{AC_SYMBOLS.index(symbol):08b}" for symbol in symbols) + value
        run = 0 if value else run + 1
    return bits + "00000000" * (run > 0)


def scan(image, sampling):
    most_x, most_y = np.max(sampling, axis=0)
    planes = np.asarray(oracle.to_pillow(image).convert("YCbCr")) - 128.0
    planes = np.pad(planes, [(0, 8 * most_y), (0, 8 * most_x), (0, 0)], "edge")
    tops, lefts = range(0, image.shape[0], 8 * most_y), range(0, image.shape[1], 8 * most_x)
    bits, previous_dc = [], [0, 0, 0]
    for top, left, component in itertools.product(tops, lefts, range(3)):
        across, down = sampling[component]
        plane = planes[top :: most_y // down, left :: most_x // across, component]
        for y, x in np.ndindex(down, across):
            block = fft.dctn(plane[8 * y : 8 * y + 8, 8 * x : 8 * x + 8], norm="ortho")
            coefficients = [round(block[at] / QUANTUM) for at in ZIGZAG]
            bits.append(block_bits(coefficients, previous_dc[component]))
            previous_dc[component] = coefficients[0]
    text = "".join(bits)
    text += "1" * (-len(text) % 8)
    return int(text, 2).to_bytes(len(text) // 8, "big").replace(b"\xff", b"\xff\x00")


def sampled_jpeg(image, sampling):
    """`sampling` holds the (horizontal, vertical) factors of Y, Cb and Cr."""
    frame = struct.pack(">BHHB", 8, image.shape[0], image.shape[1], 3)
    for number, (across, down) in enumerate(sampling, 1):
        frame += bytes([number, across << 4 | down, 0])
    return (
        b"\xff\xd8"
        + segment(0xDB, bytes([0] + [QUANTUM] * 64))
        + segment(0xC0, frame)
        + huffman_table(0, 4, DC_SYMBOLS)
        + huffman_table(1, 8, AC_SYMBOLS)
        + segment(0xDA, bytes([3, 1, 0, 2, 0, 3, 0, 0, 63, 0]))
        + scan(image, sampling)
        + b"\xff\xd9"
    )
