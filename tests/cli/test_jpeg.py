"""Reading and writing JPEG."""

import io
import re
import shutil
import subprocess

import numpy as np
import oracle
import pytest
from arrays import assert_equal, encode, load, noise
from image_files import flip_byte, scene
from PIL import Image
from sampled_jpeg import sampled_jpeg, segment
from verdicts import assert_refused, converted, pixels, pixels_with_warning

END = b"\xff\xd9"
UNSUPPORTED = {"monkey12.jpg": "12-bit", "testorig12.jpg": "12-bit", "testimgl.jpg": "lossless"}


def cjpeg(image, options):
    if not shutil.which("cjpeg"):
        pytest.skip("no cjpeg")
    command = ["cjpeg", *options.split()]
    source = oracle.saved(image, "ppm")
    return subprocess.run(command, input=source, capture_output=True, check=True).stdout


@pytest.mark.parametrize("folder", ["jpeg", "photos"])
def test_the_corpus_equals_pillow(gpufilter, corpus, folder):
    files = sorted(corpus.glob(f"{folder}/*.jp*g"))
    assert files
    for file in files:
        if file.name in UNSUPPORTED:
            assert_refused(gpufilter, file.read_bytes(), f"{UNSUPPORTED[file.name]} JPEG")
            continue
        gpufilter("--compat", "torchvision", "-j", 3, file, "out.npy")
        expected = oracle.from_pillow(Image.open(file).convert("RGB"))
        assert np.array_equal(load(gpufilter.folder / "out.npy"), expected), file.name


@pytest.mark.parametrize("progressive", [False, True])
@pytest.mark.parametrize("subsampling", ["4:4:4", "4:2:2", "4:2:0", "grey"])
def test_small_files_equal_pillow(gpufilter, subsampling, progressive):
    options = {} if subsampling == "grey" else {"subsampling": subsampling}
    for size in [(1, 1), (3, 17), (45, 31)]:
        image = noise(*size, 3 if options else 1)
        file = oracle.saved(image, "jpeg", progressive=progressive, **options)
        assert_equal(pixels(gpufilter, file), oracle.decoded(file))


@pytest.mark.parametrize(
    "options", ["-arithmetic", "-arithmetic -progressive", "-rgb", "-sample 4x2"]
)
def test_rarer_codings(gpufilter, options):
    file = cjpeg(scene(75, 50), options)
    assert_equal(pixels(gpufilter, file), oracle.decoded(file))
    assert_refused(gpufilter, file[:-40], "truncated")


@pytest.fixture(scope="module")
def large():
    """Enough for several pieces, with sides that end within an MCU."""
    return scene(1501, 1003)


def assert_threads_change_nothing(program, file):
    assert_equal(pixels(program, file, "-j 4"), oracle.decoded(file))
    for percent in [25, 12, 6]:
        options = f"--fast -r {percent}% -F npy -j"
        assert converted(program, file, options + "4") == converted(program, file, options + "1")


@pytest.mark.parametrize(
    "options",
    [
        {"subsampling": 0},
        {"subsampling": 1, "quality": 100},
        {"subsampling": 2},
        {"optimize": True},
        {"progressive": True},
    ],
    ids=str,
)
def test_decoding_on_many_threads(gpufilter, large, options):
    assert_threads_change_nothing(gpufilter, oracle.saved(large, "jpeg", **options))


@pytest.mark.parametrize(
    "options",
    ["-sample 1x2", "-restart 1", "-restart 7B", "-restart 997B", "-restart 3 -sample 2x1"],
)
def test_decoding_on_many_threads_with_restarts_or_tall_chroma(gpufilter, large, options):
    assert_threads_change_nothing(gpufilter, cjpeg(large, options))


def test_decoding_where_a_guess_never_falls_into_step(gpufilter):
    """Nearly all blocks have the same few bits, so a wrong start reads as well as the right one."""
    ramp = np.linspace(128, 250, 3000).astype(np.uint8).repeat(2000).reshape(3000, 2000, 1)
    file = oracle.saved(ramp, "jpeg", optimize=True, quality=95)
    assert_equal(pixels(gpufilter, file, "-j 4"), oracle.decoded(file))


@pytest.mark.parametrize("threads", [1, 4])
def test_a_large_file_cut_short_fails_with_or_without_an_end_marker(gpufilter, large, threads):
    file = oracle.saved(large, "jpeg")
    for size in [len(file) // 2, len(file) - 8]:
        assert_refused(gpufilter, file[:size], "truncated", f"-j {threads}")
        assert_refused(gpufilter, file[:size] + END, "premature end", f"-j {threads}")
    cut = file[: len(file) * 3 // 4] + END
    kept = pixels_with_warning(gpufilter, cut, "premature end", f"--tolerant -j {threads}")
    assert_equal(kept[:700], oracle.decoded(file)[:700])


def test_a_progressive_file_cut_anywhere_fails(gpufilter):
    file = oracle.saved(scene(24, 16), "jpeg", progressive=True)
    for size in range(3, len(file) - 2):
        (gpufilter.folder / f"{size}.jpg").write_bytes(file[:size])
    done = gpufilter("-R", "-t", "out", ".", status=1)
    assert done.stderr.count("truncated") == len(file) - 5
    assert not list(gpufilter.folder.glob("out/*"))


def test_tolerant_shows_the_scans_that_are_there(gpufilter):
    image = scene(160, 120)
    file = oracle.saved(image, "jpeg", progressive=True)
    tables = file.rindex(b"\xff\xc4")
    for damaged, cause in [
        (file[: len(file) // 2], "truncated"),
        (file[:-20], "truncated"),
        (file[: tables + 9], "truncated"),
        (flip_byte(file, tables + 9), "Huffman"),
    ]:
        kept = pixels_with_warning(gpufilter, damaged, cause, "--tolerant")
        assert np.abs(kept.astype(int) - image).mean() < 8


def test_a_missing_component_fails(gpufilter):
    (gpufilter.folder / "scans").write_text("0; 1; 2;")
    file = cjpeg(scene(40, 40), f"-scans {gpufilter.folder / 'scans'}")
    assert_refused(gpufilter, file[: file.rindex(b"\xff\xda")] + END, "a scan is missing")


def test_a_lost_restart_interval_fails(gpufilter):
    file = cjpeg(scene(64, 96), "-restart 1")
    first, second = [found.start() for found in re.finditer(b"\xff[\xd1\xd2]", file)]
    assert_refused(gpufilter, file[:first] + file[second:], "instead of RST1")


@pytest.mark.parametrize("progressive", [False, True])
def test_quirks_that_lose_nothing(gpufilter, progressive):
    file = oracle.saved(scene(50, 40), "jpeg", progressive=progressive)
    tables = file.index(b"\xff\xdb")
    quirky = [
        file[:-2],
        file[:-1],
        file + b"trailing \xff\xd8\xff data",
        file[:tables] + b"stray\xff\0bytes\xff\xff" + file[tables:],
        file.replace(b"JFIF\0\1", b"JFIF\0\7"),
        file[:tables] + segment(0xE2, b"ICC_PROFILE\0\2\1half") + file[tables:],
        file[:tables] + segment(0xE1, b"Exif\0\0MM\0*\xff\xff\xff\xff") + file[tables:],
    ]
    if not progressive:
        quirky.append(file.replace(b"\x11\0\x3f\0", b"\x11\0\0\0", 1))
    for each in quirky:
        assert each != file
        assert_equal(pixels(gpufilter, each), oracle.decoded(file))


def test_any_sampling(gpufilter):
    file = sampled_jpeg(scene(37, 29), [(1, 1), (2, 2), (2, 1)])
    assert_equal(pixels(gpufilter, file), oracle.decoded(file))


def test_a_stereo_pair_gives_its_first_picture(gpufilter, corpus):
    file = (corpus / "jpeg" / "frozenpond_mpo.jpg").read_bytes()
    assert_equal(pixels_with_warning(gpufilter, file, "only the first"), oracle.decoded(file))


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("", {"quality": 85, "subsampling": 2}),
        ("-q 89", {"quality": 89, "subsampling": 2}),
        ("-q 90", {"quality": 90, "subsampling": 0}),
        ("-q 100 --subsampling 422", {"quality": 100, "subsampling": 1}),
        ("-q 1", {"quality": 1, "subsampling": 2}),
        ("--optimize", {"quality": 85, "optimize": True}),
        ("--optimize -q 100", {"quality": 100, "subsampling": 0, "optimize": True}),
        ("--progressive", {"quality": 85, "progressive": True}),
        ("--progressive --optimize -q 99", {"quality": 99, "subsampling": 0, "progressive": True}),
    ],
)
def test_output_equals_libjpeg_turbos_for_any_number_of_threads(
    gpufilter, large, options, expected
):
    for image in [large, large[:9, :21]]:
        file = oracle.saved(image, "jpeg", **expected)
        for threads in [1, 4]:
            assert converted(gpufilter, encode(image), f"-F jpeg -j {threads} {options}") == file


@pytest.mark.parametrize("swing", [0, 100])
def test_progressive_output_with_the_longest_runs(gpufilter, swing):
    """A run of ends stops at 32,767 flat blocks, or at 938 that have one large coefficient."""
    wave = 128 + swing * np.array([1, -1, -1, 1])
    image = np.tile(wave.astype(np.uint8)[:, None], (1600, 700, 1))
    for quality in [50, 100]:
        file = converted(gpufilter, encode(image), f"-F jpeg --progressive -q {quality} -j 4")
        assert file == oracle.saved(image, "jpeg", quality=quality, progressive=True)


def test_grey_output_with_extremes_between_bands(gpufilter):
    image = noise(1024, 1600, 1)
    image[:, :8], image[:, -8:] = 0, 255
    file = converted(gpufilter, encode(image), "-F jpeg -q 100 -j 4")
    assert Image.open(io.BytesIO(file)).mode == "L"
    assert file == oracle.saved(image, "jpeg", quality=100)
