"""Builds and takes apart PNG, JPEG and ICC files, for what Pillow does not write."""

import struct
import zlib

import numpy as np

PNG_SIGNATURE = b"\x89PNG\r\n\x1a\n"
ADAM7 = [
    (0, 0, 8, 8),
    (4, 0, 8, 8),
    (0, 4, 4, 8),
    (2, 0, 4, 4),
    (0, 2, 2, 4),
    (1, 0, 2, 2),
    (0, 1, 1, 2),
]
SRGB_PRIMARIES = [(0.4361, 0.2225, 0.0139), (0.3851, 0.7169, 0.0971), (0.1431, 0.0606, 0.7141)]
P3_PRIMARIES = [(0.5151, 0.2412, -0.0011), (0.2920, 0.6922, 0.0419), (0.1571, 0.0666, 0.7841)]
D50 = (0.9642, 1.0, 0.8249)


def scene(width, height, channels=3, seed=0):
    """Waves with some grain, which codecs treat as they do a photo."""
    y, x, c = np.ogrid[:height, :width, :channels]
    waves = 128 + 60 * np.sin(x / 23 + c) + 55 * np.cos(y / 17 - 2 * c)
    grain = np.random.default_rng(seed).integers(-6, 7, waves.shape)
    return (waves + grain).astype(np.uint8)


def chunk(kind, data=b""):
    return struct.pack(">I", len(data)) + kind + data + struct.pack(">I", zlib.crc32(kind + data))


def chunks(file):
    """(type, data) of each, with its checksum checked."""
    found, at = [], len(PNG_SIGNATURE)
    while at < len(file):
        size, kind = struct.unpack_from(">I4s", file, at)
        found.append((kind, file[at + 8 : at + 8 + size]))
        assert file[at : at + size + 12] == chunk(*found[-1])
        at += size + 12
    return found


def png_head(width, height, bits=8, colour_type=2, interlaced=False):
    fields = struct.pack(">IIBBBBB", width, height, bits, colour_type, 0, 0, interlaced)
    return PNG_SIGNATURE + chunk(b"IHDR", fields)


def filtered_rows(samples, bits):
    """Takes the five filters in turn."""
    height, _, channels = samples.shape
    big_endian = samples.astype(">u2").view(np.uint8).reshape(height, -1, 2)
    rows = np.packbits(np.unpackbits(big_endian, axis=2)[..., -bits:].reshape(height, -1), axis=1)
    step = max(channels * bits // 8, 1)
    padded = np.pad(rows.astype(int), [(1, 0), (step, 0)])
    near = np.stack([padded[1:, :-step], padded[:-1, step:], padded[:-1, :-step]])
    left, above, corner = near
    paeth = np.choose(np.abs(left + above - corner - near).argmin(axis=0), near)
    guesses = [0 * left, left, above, (left + above) // 2, paeth]
    return b"".join(
        bytes([y % 5]) + (rows[y] - guesses[y % 5][y]).astype(np.uint8).tobytes()
        for y in range(height)
    )


def png(samples, bits=8, interlaced=False, before=b"", after=b"", piece=1 << 30, level=1):
    """`before` and `after` are chunks; a PLTE among them makes the samples indices."""
    height, width, channels = samples.shape
    colour_type = 3 if b"PLTE" in before else [0, 4, 2, 6][channels - 1]
    passes = [samples[y::dy, x::dx] for x, y, dx, dy in ADAM7] if interlaced else [samples]
    data = zlib.compress(b"".join(filtered_rows(part, bits) for part in passes if part.size), level)
    pieces = b"".join(chunk(b"IDAT", data[at : at + piece]) for at in range(0, len(data), piece))
    head = png_head(width, height, bits, colour_type, interlaced)
    return head + before + pieces + after + chunk(b"IEND")


def flip_byte(file, at):
    changed = bytearray(file)
    changed[at] ^= 0xFF
    return bytes(changed)


def fixed(*numbers):
    return struct.pack(f">{len(numbers)}i", *(round(number * 65536) for number in numbers))


def profile(name, space, tags, connection=b"XYZ "):
    text = name.encode() + b"\0"
    description = b"desc" + struct.pack(">II", 0, len(text)) + text + bytes(78)
    tags = {b"desc": description, b"wtpt": b"XYZ " + fixed(0, *D50), **tags}
    table, body = struct.pack(">I", len(tags)), b""
    start = 132 + 12 * len(tags)
    for signature, data in tags.items():
        table += signature + struct.pack(">II", start + len(body), len(data))
        body += data + bytes(-len(data) % 4)
    kind = b"scnr" if space == b"CMYK" else b"mntr"
    head = struct.pack(">III", start + len(body), 0, 0x02100000) + kind + space + connection
    head = (head + bytes(12) + b"acsp").ljust(68, b"\0") + fixed(*D50)
    return head.ljust(128, b"\0") + table + body


def rgb_profile(name="Display P3", primaries=P3_PRIMARIES, padding=0):
    """With the sRGB curve."""
    curve = b"para" + struct.pack(">IHH", 0, 3, 0)
    curve += fixed(2.4, 1 / 1.055, 0.055 / 1.055, 1 / 12.92, 0.04045)
    tags = {b"fill": b"data" + bytes(8) + np.random.default_rng(0).bytes(padding)}
    for letter, primary in zip([b"r", b"g", b"b"], primaries, strict=True):
        tags |= {letter + b"XYZ": b"XYZ " + fixed(0, *primary), letter + b"TRC": curve}
    return profile(name, b"RGB ", tags)


def linear_grey_profile():
    return profile("Linear grey", b"GRAY", {b"kTRC": b"curv" + bytes(8)})


def cmyk_profile():
    """Of a press whose inks are dull, so that it differs from the plain formula."""
    cyan, magenta, yellow, black = np.indices((2, 2, 2, 2))
    lightness = (1 - black) * (255 - 70 * cyan - 80 * magenta - 20 * yellow)
    a = 128 + (1 - black) * (50 * magenta - 25 * cyan)
    b = 128 + (1 - black) * (60 * yellow - 30 * cyan)
    grid = np.stack([lightness, a, b], axis=-1).astype(np.uint8).tobytes()
    table = b"mft1" + bytes([0, 0, 0, 0, 4, 3, 2, 0]) + fixed(*np.eye(3).ravel())
    table += bytes(range(256)) * 4 + grid + bytes(range(256)) * 3
    return profile("Dull press", b"CMYK", {b"A2B0": table, b"A2B1": table}, b"Lab ")


def directory(entries, following=0, order=">"):
    """A TIFF directory of (tag, type, count, value) whose values are SHORT, LONG or offsets."""
    data = struct.pack(order + "H", len(entries))
    for tag, kind, count, value in sorted(entries):
        layout = "HHIHxx" if kind == 3 and count == 1 else "HHII"
        data += struct.pack(order + layout, tag, kind, count, value)
    return data + struct.pack(order + "I", following)


def exif_with_thumbnail(orientation, thumbnail_orientation, thumbnail, order=">"):
    """From the TIFF header on. The main image has no orientation tag if that is None."""
    main = [(0x0112, 3, 1, orientation)] if orientation else [(0x0128, 3, 1, 2)]
    second = [
        (0x0112, 3, 1, thumbnail_orientation),
        (0x201, 4, 1, 68),
        (0x202, 4, 1, len(thumbnail)),
    ]
    head = (b"MM" if order == ">" else b"II") + struct.pack(order + "HI", 42, 8)
    return head + directory(main, 26, order) + directory(second, 0, order) + thumbnail


def tiff(samples, photometric, tags=None, tile=None, planar=False, order="<"):
    """Uncompressed, in tiles or in strips of five rows. `tags` maps more tags to lists of SHORT."""
    height, width, channels = samples.shape
    across, down = tile or (width, 5)
    stored = np.pad(samples, [(0, -height % down if tile else 0), (0, -width % across), (0, 0)])
    stored = stored.astype(samples.dtype.newbyteorder(order))
    blocks = [
        plane[y : y + down, x : x + across].tobytes()
        for plane in (np.moveaxis(stored, 2, 0) if planar else [stored])
        for y in range(0, height, down)
        for x in range(0, width, across)
    ]
    sizes = [len(block) for block in blocks]
    offsets = (8 + np.cumsum([0, *sizes[:-1]])).tolist()
    shorts = {
        258: [8 * samples.itemsize] * channels,
        262: [photometric],
        277: [channels],
        284: [1 + planar],
        339: [{"u": 1, "i": 2, "f": 3}[samples.dtype.kind]] * channels,
        **(tags or {}),
    }
    longs = {256: [width], 257: [height]}
    if tile:
        longs |= {322: [across], 323: [down], 324: offsets, 325: sizes}
    else:
        longs |= {278: [down], 273: offsets, 279: sizes}
    body, entries = b"".join(blocks) + bytes(sum(sizes) % 2), []
    for tag, values in (longs | shorts).items():
        kind, code = (3, "H") if tag in shorts else (4, "I")
        data = struct.pack(f"{order}{len(values)}{code}", *values)
        if len(values) == 1:
            entries.append((tag, kind, 1, values[0]))
        elif len(data) == 4:
            entries.append((tag, kind, 2, *struct.unpack(order + "I", data)))
        else:
            entries.append((tag, kind, len(values), 8 + len(body)))
            body += data
    head = (b"MM" if order == ">" else b"II") + struct.pack(order + "HI", 42, 8 + len(body))
    return head + body + directory(entries, 0, order)
