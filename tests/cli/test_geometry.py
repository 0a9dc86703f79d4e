"""Size forms, modes, gravity, crops, turns and orientation."""

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, encode, filtered, filtered_all, flat, noise, size_of

# How much of the spare room lies to the left and above.
GRAVITIES = {
    "northwest": (0, 0),
    "north": (0.5, 0),
    "northeast": (1, 0),
    "west": (0, 0.5),
    "center": (0.5, 0.5),
    "east": (1, 0.5),
    "southwest": (0, 1),
    "south": (0.5, 1),
    "southeast": (1, 1),
}

TURNS = {
    "--rotate 90": lambda image: np.rot90(image, -1),
    "--rotate 180": lambda image: np.rot90(image, 2),
    "--rotate 270": np.rot90,
    "--flip h": np.fliplr,
    "--flip v": np.flipud,
    "--transpose": lambda image: image.swapaxes(0, 1),
}

UPRIGHT = {
    1: lambda image: image,
    2: TURNS["--flip h"],
    3: TURNS["--rotate 180"],
    4: TURNS["--flip v"],
    5: TURNS["--transpose"],
    6: TURNS["--rotate 90"],
    7: lambda image: np.rot90(image, 2).swapaxes(0, 1),
    8: TURNS["--rotate 270"],
}


def window(outer, inner, gravity):
    """The rows and columns that size `inner` takes of size `outer`."""
    x, y = (int((o - i) * g) for o, i, g in zip(outer, inner, GRAVITIES[gravity], strict=True))
    return np.s_[y : y + inner[1], x : x + inner[0]]


@pytest.mark.parametrize(
    ("source", "options", "size"),
    [
        ((200, 100), "-r 30x40", (30, 40)),
        ((200, 100), "-r 50x", (50, 25)),
        ((200, 100), "-r x30", (60, 30)),
        ((200, 100), "-r 5x", (5, 3)),
        ((100, 200), "-r x5", (3, 5)),
        ((200, 100), "-r 50%", (100, 50)),
        ((200, 100), "-r 12.5%", (25, 13)),
        ((200, 100), "-r 150%", (300, 150)),
        ((200, 100), "-r 0.1%", (1, 1)),
        ((50, 150), "-r 29%", (15, 44)),
        ((500, 1500), "-r 2.3%", (12, 35)),
        ((5, 7), "-r 50%", (3, 4)),
        ((200, 100), "-r 50x50 -m fit", (50, 25)),
        ((100, 200), "-r 50x50 -m fit", (25, 50)),
        ((200, 100), "-r 500x500 -m fit", (500, 250)),
        ((200, 100), "-r 45x45 -m fit", (45, 23)),
        ((2000, 4), "-r 50x50 -m fit", (50, 1)),
        ((200, 100), "-r 50x50 -m outside", (100, 50)),
        ((100, 150), "-r 33x33 -m outside", (33, 50)),
        ((200, 100), "-r 50x -m cover", (50, 25)),
        ((200, 100), "-r x50 -m pad", (100, 50)),
        ((200, 100), "-r 50% -m pad", (100, 50)),
        ((200, 100), "--no-upscale -r 300x50", (200, 50)),
        ((200, 100), "--no-upscale -r 300x", (200, 100)),
        ((200, 100), "--no-upscale -r x50", (100, 50)),
        ((200, 100), "--no-upscale -r 200%", (200, 100)),
        ((200, 100), "--no-upscale -r 300x300 -m fit", (200, 100)),
        ((200, 100), "--no-upscale -r 100x300 -m fit", (100, 50)),
        ((200, 100), "--no-upscale -r 50x150 -m outside", (200, 100)),
    ],
)
def test_size(gpufilter, source, options, size):
    image = noise(*source)
    assert_equal(filtered(gpufilter, image, options), oracle.pillow_resize(image, size))


@pytest.mark.parametrize("fast", ["", "--fast"])
def test_a_derived_side_is_never_off_by_one_or_zero(each_device, fast):
    files = [
        oracle.saved(noise(*size), file_format)
        for size in [(500, 399), (2000, 4)]
        for file_format in ["PNG", "JPEG"]
    ]
    results = filtered_all(each_device, files, f"-r 100x {fast}")
    assert [size_of(result) for result in results] == [(100, 80)] * 2 + [(100, 1)] * 2


@pytest.mark.parametrize("gravity", GRAVITIES)
@pytest.mark.parametrize(("source", "outside"), [((170, 80), (85, 40)), ((80, 170), (40, 85))])
def test_cover_is_outside_then_a_crop(gpufilter, gravity, source, outside):
    image = noise(*source)
    expected = oracle.pillow_resize(image, outside)[window(outside, (40, 40), gravity)]
    assert_equal(filtered(gpufilter, image, f"-r 40x40 -m cover --gravity {gravity}"), expected)


def test_cover_without_upscaling_only_crops(gpufilter):
    image = noise(200, 100)
    assert_equal(filtered(gpufilter, image, "-r 50x150 -m cover --no-upscale"), image[:, 75:125])


@pytest.mark.parametrize("gravity", GRAVITIES)
@pytest.mark.parametrize(("source", "inside"), [((160, 92), (40, 23)), ((92, 160), (23, 40))])
def test_pad_is_fit_then_a_white_border(gpufilter, gravity, source, inside):
    image = noise(*source)
    expected = flat(40, 40, (255, 255, 255))
    expected[window((40, 40), inside, gravity)] = oracle.pillow_resize(image, inside)
    assert_equal(filtered(gpufilter, image, f"-r 40x40 -m pad --gravity {gravity}"), expected)


@pytest.mark.parametrize(
    ("pixel", "options", "inside", "border"),
    [
        ((1, 2, 3), "--background #f80", (1, 2, 3), (255, 136, 0)),
        ((1, 2, 3), "--background #12aB5c", (1, 2, 3), (0x12, 0xAB, 0x5C)),
        ((1, 2, 3), "--background black", (1, 2, 3), (0, 0, 0)),
        ((1, 2, 3), "--background #f80 --linear", (1, 2, 3), (255, 136, 0)),
        ((1, 2, 3), "--background #f80 --depth 16", (257, 514, 771), (65535, 136 * 257, 0)),
        ((1, 2, 3), "--background transparent", (1, 2, 3, 255), (0, 0, 0, 0)),
        ((1, 2, 3), "--background #10203040", (1, 2, 3, 255), (16, 32, 48, 64)),
        ((1, 2, 3), "--channels rgba", (1, 2, 3, 255), (0, 0, 0, 0)),
        ((1, 2, 3, 4), "", (1, 2, 3, 4), (0, 0, 0, 0)),
        ((1, 2, 3, 4), "--background white", (1, 2, 3, 4), (255, 255, 255, 255)),
        ((1, 2, 3, 255), "--channels rgb", (1, 2, 3), (255, 255, 255)),
        ((9,), "", (9,), (255,)),
        ((9,), "--background #888", (9,), (136,)),
        ((9,), "--background #f00", (9, 9, 9), (255, 0, 0)),
        ((9,), "--background #f00 --channels gray", (9,), (76,)),
    ],
)
def test_padding_takes_the_background(gpufilter, pixel, options, inside, border):
    result = filtered(gpufilter, flat(4, 3, pixel), f"-r 9x8 -m pad --no-upscale {options}")
    expected = flat(9, 8, border, result.dtype)
    expected[2:5, 2:6] = inside
    assert_equal(result, expected)


@pytest.mark.parametrize("gravity", GRAVITIES)
def test_a_crop_is_placed_by_gravity(gpufilter, gravity):
    image = noise(31, 20)
    expected = image[window((31, 20), (10, 7), gravity)]
    assert_equal(filtered(gpufilter, image, f"-c 10x7 --gravity {gravity}"), expected)


@pytest.mark.parametrize(
    ("options", "kept"),
    [
        ("-c 10x7", np.s_[6:13, 10:20]),
        ("-c 10x7+3+5", np.s_[5:12, 3:13]),
        ("-c 10x7+0+0 --gravity southeast", np.s_[:7, :10]),
        ("-c 100x100+30+19", np.s_[19:, 30:]),
        ("-c 100x4", np.s_[8:12, :]),
        ("-c 100x100", np.s_[:, :]),
        ("-c 20x10+2+3 -c 5x5+1+1", np.s_[4:9, 3:8]),
    ],
)
def test_crop(gpufilter, options, kept):
    image = noise(31, 20, 4, np.uint16)
    assert_equal(filtered(gpufilter, image, options), image[kept])


@pytest.mark.parametrize("crop", ["5x5+31+0", "5x5+0+20"])
def test_a_crop_that_leaves_nothing_fails(gpufilter, tmp_path, crop):
    (tmp_path / "in.pam").write_bytes(encode(noise(31, 20)))
    message = gpufilter("-c", crop, "in.pam", "out.png", status=1).stderr
    assert message.startswith("gpufilter: in.pam: ")
    assert not (tmp_path / "out.png").exists()


@pytest.mark.parametrize("turn", TURNS)
def test_turn(gpufilter, turn):
    images = [noise(1, 1), noise(300, 1), noise(67, 130, 3, np.float32)]
    images += [noise(67, 130, c, dtype) for c in (1, 2, 3, 4) for dtype in (np.uint8, np.uint16)]
    for image, result in zip(images, filtered_all(gpufilter, images, turn), strict=True):
        assert_equal(result, TURNS[turn](image))


STEPS = {
    **TURNS,
    "-c 30x20+4+3": lambda image: image[3:23, 4:34],
    "-r 41x27": lambda image: oracle.pillow_resize(image, (41, 27)),
    "-r 150x90": lambda image: oracle.pillow_resize(image, (150, 90)),
}


@pytest.mark.parametrize("first", STEPS)
def test_steps_run_in_the_order_given(gpufilter, first):
    image = noise(120, 75)
    for second, operation in STEPS.items():
        result = filtered(gpufilter, image, f"{first} {second}")
        assert_equal(result, operation(STEPS[first](image)), second)


def test_every_size_of_a_list_goes_through_the_other_steps(gpufilter, tmp_path):
    image = noise(120, 80)
    (tmp_path / "in").write_bytes(encode(image))
    gpufilter("--rotate", 90, "-r", "40x,x30,10%", "--flip", "v", "-o", "{w}-{h}.npy", "in")
    for width, height in [(40, 60), (20, 30), (8, 12)]:
        expected = oracle.pillow_resize(np.rot90(image, -1), (width, height))[::-1]
        assert_equal(np.load(tmp_path / f"{width}-{height}.npy"), expected)


def oriented_files(image):
    return [oracle.saved(image, "PNG", exif=oracle.exif_orientation(tag)) for tag in UPRIGHT]


@pytest.mark.parametrize("interp", oracle.PILLOW_FILTERS)
@pytest.mark.parametrize("size", [(40, 30), (37, 161), (120, 17), (200, 310)])
def test_orientation_comes_before_a_resize(gpufilter, interp, size):
    image = noise(120, 75)
    options = f"-r {size[0]}x{size[1]} -i {interp}"
    results = filtered_all(gpufilter, oriented_files(image), options)
    for (tag, upright), result in zip(UPRIGHT.items(), results, strict=True):
        assert_equal(result, oracle.pillow_resize(upright(image), size, interp), tag)


@pytest.mark.parametrize(
    "options",
    [
        "-r 31x31 -m cover --gravity northeast",
        "-r 31x31 -m pad",
        "-c 50x41 -r 20x",
        "-c 30x20+4+3",
        "-r 30x -k 1,2;3,4",
        "-r 30x --rotate 90",
    ],
)
def test_a_tagged_image_gives_what_its_upright_twin_gives(gpufilter, options):
    image = noise(120, 75)
    results = filtered_all(gpufilter, oriented_files(image), options)
    twins = filtered_all(gpufilter, [upright(image) for upright in UPRIGHT.values()], options)
    for tag, result, twin in zip(UPRIGHT, results, twins, strict=True):
        assert_equal(result, twin, tag)


def test_orientation_comes_before_a_deep_resize(gpufilter):
    image = noise(120, 75)
    results = filtered_all(gpufilter, oriented_files(image), "-r 33x21 --depth 16")
    for (tag, upright), result in zip(UPRIGHT.items(), results, strict=True):
        assert_close(result, oracle.resize(upright(image) * 257.0, (33, 21)), tag)


def test_no_orient_resizes_the_pixels_as_stored(gpufilter):
    image = noise(120, 75)
    for result in filtered_all(gpufilter, oriented_files(image), "--no-orient -r 40x"):
        assert_equal(result, oracle.pillow_resize(image, (40, 25)))


@pytest.mark.parametrize(
    "options",
    [
        "--max-pixels 400 -r 21x20",
        "--max-pixels 400 -r 21x20 -r 5x5",
        "--max-pixels 400 -r 100x5 -m pad",
        "--max-pixels 400 -r 100x5 -m outside",
        "-r 1000000x1000000",
    ],
)
def test_max_pixels_binds_every_step(gpufilter, options):
    done = gpufilter(*options.split(), stdin=encode(noise(10, 10)), status=1)
    assert "--max-pixels" in done.stderr
    assert done.stdout == b""


def test_a_step_may_reach_max_pixels(gpufilter):
    assert size_of(filtered(gpufilter, noise(10, 10), "--max-pixels 400 -r 20x20")) == (20, 20)


def test_a_derived_side_has_a_limit(gpufilter):
    done = gpufilter("-r", "x101", stdin=encode(noise(10_000, 1)), status=1)
    assert "1000000" in done.stderr.replace(",", "")
