"""Several formats and sizes of one input."""

import json
import resource

import pytest
from arrays import noise
from PIL import Image
from program import built_with


def save(folder, name, width, height, channels=3, **options):
    Image.fromarray(noise(width, height, channels)).save(folder / name, **options)


def statuses(done):
    return [(line["output"], line["status"]) for line in map(json.loads, done.stdout.splitlines())]


def names(folder):
    return sorted(path.name for path in folder.iterdir())


@pytest.mark.parametrize(("name", "channels"), [("a.jpg", 3), ("a.png", 4)])
def test_each_format_is_as_from_a_run_of_its_own(each_device, gpufilter, tmp_path, name, channels):
    save(tmp_path, name, 90, 60, channels)
    qualities = {"jpg": 40, "png": 85, "ppm": 85} | ({"webp": 70} if built_with("libwebp") else {})
    template = "out/{w}.{ext}"
    each_device("-r40x,64x", "-F", ",".join(qualities), "-q", "jpeg=40,70", "-o", template, name)
    assert len(names(tmp_path / "out")) == 2 * len(qualities)
    for width in (40, 64):
        for extension, quality in qualities.items():
            alone = gpufilter(f"-r{width}x", "-F", extension, "-q", quality, name).stdout
            assert (tmp_path / f"out/{width}.{extension}").read_bytes() == alone


@pytest.mark.parametrize("formats", ["ppm,jpeg,png", "jpeg,ppm,png"])
def test_outputs_that_fail_midway_cost_the_others_nothing(gpufilter, tmp_path, formats):
    def limit_files():
        resource.setrlimit(resource.RLIMIT_FSIZE, (500_000, 500_000))

    save(tmp_path, "a.png", 700, 600)
    done = gpufilter("-F", formats, "-t", "out", "a.png", status=1, preexec_fn=limit_files)
    assert "out/a.ppm: cannot write" in done.stderr
    assert names(tmp_path / "out") == ["a.jpg"]
    assert (tmp_path / "out/a.jpg").read_bytes() == gpufilter("-F", "jpeg", "a.png").stdout


def test_a_small_image_does_not_collide_with_itself(gpufilter, tmp_path):
    save(tmp_path, "a.png", 50, 40)
    options = ["-r", "20x,80x,160x", "--no-upscale", "--report", "-"]
    assert statuses(gpufilter(*options, "-o", "{w}.png", "a.png")) == [
        ("20.png", "ok"),
        ("50.png", "ok"),
        ("50.png", "skipped"),
    ]


def test_one_name_for_other_pixels_still_fails(gpufilter, tmp_path):
    save(tmp_path, "a.png", 50, 40)
    done = gpufilter("-r", "20x,30x", "-c", "9x9", "-o", "{w}.png", "a.png", status=1)
    assert "9.png is already the output of a.png" in done.stderr


def test_small_inputs_are_skipped_by_their_upright_size(gpufilter, tmp_path):
    turned = Image.Exif()
    turned[274] = 6
    save(tmp_path, "exact.png", 30, 20)
    save(tmp_path, "low.png", 90, 19)
    save(tmp_path, "narrow.png", 29, 90)
    save(tmp_path, "turned.jpg", 20, 30, exif=turned)
    done = gpufilter("--min-size", "30x20", "-t", "out", "--report", "-", *names(tmp_path))
    assert names(tmp_path / "out") == ["exact.png", "turned.jpg"]
    assert {("out/low.png", "skipped"), ("out/narrow.png", "skipped")} < set(statuses(done))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-F png,jpeg a.png b.png", "needs -t DIR"),
        ("-F png,jpeg -o {stem}.x a.png", "with {ext}"),
        ("-F jpg,jpeg -t out a.png", "jpeg is there twice"),
        ("-F png, -t out a.png", "expected png"),
        ("-q png=50 a.png", "a format that has a quality"),
        ("-q jpeg=0 a.png", "from 1 to 100"),
        ("-q 85,55 a.png", "each quality with its format"),
        ("--min-size 30 a.png", "expected WxH"),
    ],
)
def test_usage_errors(gpufilter, options, cause):
    assert cause in gpufilter(*options.split(), status=2).stderr
