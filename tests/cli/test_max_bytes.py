"""--max-bytes."""

import oracle
import pytest
from animations import frames_of, moving_square, whole_frames_apng
from batches import names, records
from image_files import rgb_profile, scene
from metadata_files import need

LIBRARIES = {"webp": ["libwebp"], "avif": ["libavif"], "jxl": ["libjxl"], "tiff": ["libtiff"]}


def fitted(program, options, limit):
    file = program(*options, "--max-bytes", limit, "--report", "report", "input").stdout
    (line,) = records(program.folder / "report")
    assert line["bytes"] == len(file) <= limit
    return file, line


@pytest.mark.parametrize("size", [(90, 60), (640, 530)])
@pytest.mark.parametrize(
    "options",
    [
        "-F jpeg",
        "-F jpeg --channels gray",
        "-F jpeg --progressive",
        "-F jpeg --optimize",
        "-F webp",
        "-F tiff --compression jpeg",
    ],
)
def test_it_fits_and_one_higher_does_not(each_device, gpufilter, tmp_path, options, size):
    options = options.split()
    need(*LIBRARIES.get(options[1], []), *["lcms2"] * ("gray" in options))
    profile = rgb_profile(padding=5000)
    (tmp_path / "input").write_bytes(oracle.saved(scene(*size), "png", icc_profile=profile))

    def plain(quality):
        return gpufilter(*options, "-q", quality, "input").stdout

    for near in [5, 31, 77, 89, 92]:
        limit = max(len(plain(near)), len(plain(5))) + near % 2
        file, line = fitted(each_device, [*options, "-q", 95], limit)
        assert file == plain(line["quality"])
        assert line["quality"] == 95 or len(plain(line["quality"] + 1)) > limit
        assert file == fitted(gpufilter, [*options, "-q", 95, "-j", 3], limit)[0]
    assert fitted(each_device, options, 10**7)[1]["quality"] == 85


@pytest.mark.parametrize("name", ["avif", "jxl", "webp"])
def test_other_formats_and_animations(gpufilter, tmp_path, name):
    need(*LIBRARIES[name])
    frames = moving_square(3, 64, 48)
    (tmp_path / "input").write_bytes(whole_frames_apng(frames if name == "webp" else frames[:1]))
    limit = len(gpufilter("-F", name, "-q", 50, "input").stdout)
    file, line = fitted(gpufilter, ["-F", name], limit)
    assert len(gpufilter("-F", name, "-q", line["quality"] + 1, "input").stdout) > limit
    assert name != "webp" or len(frames_of(file)) == 3


def test_what_cannot_fit_fails(each_device, tmp_path):
    (tmp_path / "input").write_bytes(oracle.saved(scene(300, 300), "png"))
    for name, cause in [("a.jpg", "even at quality 5"), ("a.png", "no quality to lower")]:
        assert cause in each_device("--max-bytes", "0.7k", "input", name, status=1).stderr
    assert names(tmp_path) == ["input"]
    assert fitted(each_device, ["-F", "png"], 10**6)[1]["quality"] is None


def test_in_place_leaves_what_fits(gpufilter, tmp_path):
    small, large = (oracle.saved(scene(side, side), "jpeg", quality=98) for side in [30, 300])
    (tmp_path / "small.jpg").write_bytes(small)
    (tmp_path / "large.jpg").write_bytes(large)
    gpufilter("--max-bytes", "9k", "--in-place", "small.jpg", "large.jpg")
    assert (tmp_path / "small.jpg").read_bytes() == small
    assert (tmp_path / "large.jpg").stat().st_size <= 9000 < len(large)


@pytest.mark.parametrize("value", ["0", "k", "5G", "-3", "1e99"])
def test_bad_values(gpufilter, value):
    assert "--max-bytes" in gpufilter("--max-bytes", value, "a", "b.jpg", status=2).stderr
