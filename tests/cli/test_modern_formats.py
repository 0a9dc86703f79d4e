"""HEIC, AVIF and JPEG XL, against their own tools."""

import shutil
import subprocess

import numpy as np
import oracle
import pytest
from arrays import assert_close, assert_equal, encode, noise
from batches import contents, names
from image_files import rgb_profile, scene
from metadata_files import ARTIST, GPS, ORIENTATION, described, exif_of, need, opened
from verdicts import assert_refused, converted, pixels

LIBRARIES = {"heic": "libheif", "avif": "libavif", "jxl": "libjxl"}
ENCODERS = {
    "heic": "heif-enc -q 95 -o made.heic given.png",
    "avif": "avifenc -l given.png made.avif",
    "jxl": "cjxl -d 0 given.png made.jxl",
}
DECODERS = {
    "heic": "heif-convert given.heic made.png",
    "avif": "avifdec given.avif made.png",
    "jxl": "djxl given.jxl made.png",
}


def by_tool(folder, command, data):
    words = command.split()
    if not shutil.which(words[0]):
        pytest.skip(f"no {words[0]}")
    given, made = (next(w for w in words if w.startswith(start)) for start in ["given", "made"])
    (folder / given).write_bytes(data)
    subprocess.run(words, cwd=folder, capture_output=True, check=True)
    return (folder / made).read_bytes()


def made_by_tool(folder, name, image, options=""):
    need(LIBRARIES[name])
    command = ENCODERS[name].replace(" ", f" {options} ", 1)
    return by_tool(folder, command, oracle.saved(image, "png"))


@pytest.mark.parametrize("channels", [3, 4])
@pytest.mark.parametrize("name", LIBRARIES)
def test_reading(gpufilter, tmp_path, name, channels):
    file = made_by_tool(tmp_path, name, scene(130, 70, channels))
    assert_equal(pixels(gpufilter, file), oracle.decoded(by_tool(tmp_path, DECODERS[name], file)))
    line = gpufilter("--info", "input").stdout.decode().split("\t")
    assert line[1:6] == [name, "130x70", str(channels), "8", "1"]
    assert_refused(gpufilter, file, "limit", "--max-pixels 9000")
    assert_refused(gpufilter, file[: len(file) * 2 // 3], "")


@pytest.mark.parametrize("channels", [1, 2, 3, 4])
@pytest.mark.parametrize("name", ["avif", "jxl"])
def test_writing(gpufilter, tmp_path, name, channels):
    need(LIBRARIES[name])
    image = scene(70, 50, channels) | 1
    file = converted(gpufilter, encode(image), f"-F {name} --lossless")
    assert_equal(pixels(gpufilter, file), image)
    shown = np.asarray(opened(by_tool(tmp_path, DECODERS[name], file)).convert("RGBA"))
    assert_equal(shown, np.asarray(oracle.to_pillow(image).convert("RGBA")))
    low, high = (converted(gpufilter, encode(image), f"-F {name} -q {q}") for q in [30, 95])
    assert len(low) < len(high)
    assert np.abs(pixels(gpufilter, high).astype(int) - image).mean() < 5


@pytest.mark.parametrize(("name", "tolerance"), [("avif", 9), ("jxl", 0)])
def test_deep_samples(gpufilter, name, tolerance):
    need(LIBRARIES[name])
    image = noise(40, 30, 3, np.uint16)
    file = converted(gpufilter, encode(image), f"-F {name} --lossless")
    assert_close(pixels(gpufilter, file), image.astype(float), tolerance=tolerance + 0.1)


@pytest.mark.parametrize("name", ["avif", "jxl"])
def test_any_number_of_threads_gives_the_same_file(gpufilter, name):
    need(LIBRARIES[name])
    image = encode(scene(600, 520))
    assert len({converted(gpufilter, image, f"-F {name} -j {jobs}") for jobs in [1, 2, 7]}) == 1


@pytest.mark.parametrize("quarters", range(4))
@pytest.mark.parametrize("axis", [None, 0, 1])
def test_the_container_turns_and_mirrors(gpufilter, tmp_path, quarters, axis):
    image = noise(12, 8)
    mirror = "" if axis is None else f"--imir {axis}"
    file = made_by_tool(tmp_path, "avif", image, f"--irot {quarters} {mirror}")
    turned = np.rot90(image, quarters)
    assert_equal(pixels(gpufilter, file), turned if axis is None else np.flip(turned, axis))


@pytest.mark.parametrize("tag", [3, 5, 6])
@pytest.mark.parametrize("name", ["avif", "jxl"])
def test_metadata_survives_and_orientation_counts_once(gpufilter, name, tag):
    need(LIBRARIES[name])
    source = described("png", {ORIENTATION: tag, ARTIST: "someone", GPS: {2: [1.0, 2.0, 3.0]}})
    upright = pixels(gpufilter, source)
    for options in ["", "--no-orient"]:
        file = converted(gpufilter, source, f"-F {name} --lossless --metadata all,-gps {options}")
        assert_equal(pixels(gpufilter, file), upright)
        tags = exif_of(converted(gpufilter, file, "-F jpeg --metadata all"))
        assert (tags[ARTIST], tags.get(ORIENTATION, 1), GPS in tags) == ("someone", 1, False)


@pytest.mark.parametrize("name", ["avif", "jxl"])
def test_colour_survives(gpufilter, name):
    need(LIBRARIES[name], "lcms2")
    source = oracle.saved(
        np.full((16, 16, 3), (200, 80, 60), np.uint8), "png", icc_profile=rgb_profile()
    )
    for options in ["--lossless", "-q 98"]:
        file = converted(gpufilter, source, f"-F {name} {options}")
        assert np.abs(pixels(gpufilter, file, "--to-srgb")[8, 8] - [216, 69, 50]).max() <= 3


def test_heic_becomes_jpeg_and_is_never_replaced(gpufilter, tmp_path):
    heic = made_by_tool(tmp_path, "heic", scene(64, 64))
    folder = tmp_path / "in"
    folder.mkdir()
    (folder / "a.HEIC").write_bytes(heic)
    gpufilter("-R", "-t", "out", "in")
    gpufilter("-o", "out/b.{ext}", "in/a.HEIC")
    assert names(tmp_path / "out") == ["a.jpg", "b.jpg"]
    assert opened(gpufilter(stdin=heic).stdout).format == "JPEG"
    assert "not written" in gpufilter("in/a.HEIC", "b.heic", status=2).stderr
    (folder / "a.jpg").write_bytes(b"another file")
    assert "kept as in/a.jpg~" in gpufilter("--in-place", "in/a.HEIC").stderr
    jpeg = (folder / "a.jpg").read_bytes()
    gpufilter("--in-place", "in/a.HEIC", "in/a.jpg", status=1)
    assert contents(folder) == {"a.HEIC": heic, "a.jpg": jpeg, "a.jpg~": b"another file"}


def test_public_files(gpufilter, corpus):
    need(*LIBRARIES.values())
    files = {
        path.name: path for name in LIBRARIES for path in (corpus / "formats" / name).iterdir()
    }
    gpufilter("--pages", "1", "-r", "9x", "-F", "png", "-t", "out", *files.values())
    assert pixels(gpufilter, files["arrow.heic"].read_bytes(), "-r 10%").shape == (403, 302, 3)
    turned, mirrored = (
        pixels(gpufilter, files[f"kimono.{how}.avif"].read_bytes()).astype(int)
        for how in ["rotate90", "mirror-horizontal"]
    )
    assert np.abs(turned - mirrored).mean() < 4
