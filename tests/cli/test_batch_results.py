"""A batch gives what single runs give, whatever the threads and the device."""

import resource

import numpy as np
import pytest
from arrays import noise
from batches import contents, names, pixels, records, save, save_all
from PIL import Image
from program import Program, gpu_count

STEPS = ["-r", "90x70", "-m", "fit", "-s", "1"]


@pytest.fixture
def mixed(tmp_path):
    """Good files of several kinds and sizes, with bad ones among them."""
    kinds = [
        ("jpg", {}),
        ("png", {}),
        ("jpg", {"subsampling": 0}),
        ("ppm", {}),
        ("jpg", {"progressive": True}),
    ]
    good = []
    for number in range(25):
        extension, options = kinds[number % len(kinds)]
        path = tmp_path / f"in/{number}.{extension}"
        good.append(save(path, 33 + 17 * number, 300 - 11 * number, **options).name)
    for name, end in [("10.jpg", b""), ("11.png", b""), ("12.jpg", b"\xff\xd9")]:
        data = (tmp_path / "in" / name).read_bytes()
        (tmp_path / f"in/1-cut-{name}").write_bytes(data[: len(data) // 2] + end)
    (tmp_path / "in/2-empty.jpg").touch()
    return sorted(good)


def test_a_batch_equals_single_runs(each_device, tmp_path, mixed):
    (tmp_path / "single").mkdir()
    for name in mixed:
        Program(tmp_path, "cpu")(*STEPS, f"in/{name}", f"single/{name}")
    for jobs, engines in [(1, "on"), (3, "off"), (40, "on")]:
        arguments = [*STEPS, "-j", jobs, "-R", "-t", f"out{jobs}", "in"]
        done = each_device(*arguments, status=1, env={"GPUFILTER_GPU_JPEG": engines})
        assert contents(tmp_path / f"out{jobs}") == contents(tmp_path / "single")
        *failures, count = done.stderr.splitlines()
        culprits = sorted(line.split(": ")[1] for line in failures)
        assert culprits == [
            "in/1-cut-10.jpg",
            "in/1-cut-11.png",
            "in/1-cut-12.jpg",
            "in/2-empty.jpg",
        ]
        assert count == "gpufilter: 4 of 29 files failed"


def test_large_images_do_not_race(each_device, tmp_path):
    base = noise(1100, 900)
    (tmp_path / "in").mkdir()
    expected = {}
    for number in range(100):
        path = tmp_path / f"in/{number}.jpg"
        Image.fromarray(base[number:, 2 * number :]).save(path, quality=40)
        expected[f"{number}.ppm"] = Image.open(path).resize((200, 150), Image.BILINEAR)
    for folder, engines in [("first", "on"), ("second", "off")]:
        arguments = ["-j8", "-r", "200x150", "-i", "bilinear", "-o", folder + "/{stem}.ppm"]
        each_device(*arguments, "-R", "in", env={"GPUFILTER_GPU_JPEG": engines})
        for name, image in expected.items():
            assert np.array_equal(pixels(tmp_path / folder / name), image), name


def test_a_large_batch_needs_few_descriptors(each_device, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (256, 256))

    inputs = save_all(tmp_path, *(f"{n}.jpg" for n in range(600)))
    each_device("-j4", "-t", "out", *inputs, env={"GPUFILTER_GPU_JPEG": "on"}, preexec_fn=limit)
    assert names(tmp_path / "out") == sorted(inputs)


def test_one_size_may_fail_or_be_skipped_alone(gpufilter, tmp_path):
    save(tmp_path / "a.png")
    (tmp_path / "8x.png").write_bytes(b"old")
    arguments = ["-n", "-r", "4x,8x,900x,12x", "--max-pixels", "1000", "-o", "{size}.png"]
    gpufilter(*arguments, "--report", "report", "a.png", status=1)
    assert [(r["output"], r["status"]) for r in records(tmp_path / "report")] == [
        ("4x.png", "ok"),
        ("8x.png", "skipped"),
        ("900x.png", "failed"),
        ("12x.png", "ok"),
    ]
    assert pixels(tmp_path / "12x.png").shape == (8, 12, 3)


def test_fail_fast_starts_nothing_more(gpufilter, tmp_path):
    save_all(tmp_path, "a.png", "c.png")
    done = gpufilter("-j1", "--fail-fast", "-t", "out", "a.png", "absent.png", "c.png", status=1)
    assert "absent.png: No such file or directory" in done.stderr
    assert names(tmp_path / "out") == ["a.png"]


def test_auto_says_why_a_small_job_stays_on_the_cpu(gpufilter, tmp_path):
    done = gpufilter("-d", "auto", "-v", "-t", "out", *save_all(tmp_path, "a.png", "b.jpg"))
    assert "using cpu" in done.stderr
    assert "would not pay" in done.stderr or "no CUDA" in done.stderr
    assert "using gpu" not in done.stderr


def test_a_gpu_that_is_not_there_stops_the_run(gpufilter, tmp_path):
    save(tmp_path / "a.png")
    done = gpufilter("-d", f"gpu:{gpu_count()}", "-t", "out", "a.png", status=3)
    assert "cannot use the GPU" in done.stderr
    assert not (tmp_path / "out").exists()


def test_auto_gives_a_long_batch_the_same_files(gpu, tmp_path):
    save(tmp_path / "0.jpg", 1600, 1200, quality=30)
    inputs = [f"{number}.jpg" for number in range(300)]
    for name in inputs[1:]:
        (tmp_path / name).hardlink_to(tmp_path / "0.jpg")
    steps = ["-g", "30", "-r", "64x"]
    gpu("-d", "cpu", *steps, "0.jpg", "expected.jpg")
    gpu("-d", "auto", "-j1", *steps, "-t", "out", "--report", "report", *inputs)
    assert set(contents(tmp_path / "out").values()) == {(tmp_path / "expected.jpg").read_bytes()}
    assert {record["device"][:3] for record in records(tmp_path / "report")} == {"cpu", "gpu"}
