"""Animations, and the choice of frames."""

import io
import struct

import numpy as np
import pytest
from animations import (
    CLEAR,
    KEEP,
    RESTORE,
    apng,
    assert_same_frames,
    delays_of,
    frames_of,
    moving_square,
    resized,
    saved,
    split,
    whole_frames_apng,
)
from arrays import assert_equal, flat, noise
from batches import records
from image_files import chunk, flip_byte, rgb_profile
from metadata_files import need
from PIL import Image
from verdicts import converted, pixels, pixels_with_warning


def composed(width, height, patches):
    """By the APNG specification, in float64."""
    canvas = np.zeros((height, width, 4))
    for patch, x, y, disposal, blends in patches:
        area = canvas[y : y + patch.shape[0], x : x + patch.shape[1]]
        before = area.copy()
        area[:] = patch
        if blends:
            top = patch[..., 3:] / 255
            bottom = before[..., 3:] / 255 * (1 - top)
            mixed = patch[..., :3] * top + before[..., :3] * bottom
            area[..., :3] = mixed / np.maximum(top + bottom, 1e-9)
            area[..., 3:] = 255 * (top + bottom)
        area[:] = area.round()
        yield canvas.copy()
        if disposal != KEEP:
            area[:] = before if disposal == RESTORE else 0


@pytest.mark.parametrize("hidden", [None, noise(30, 20, 4, seed=9)], ids=["shown", "hidden"])
def test_apng_frames_are_blended_and_disposed_of(gpufilter, hidden):
    patches = [(noise(30, 20, 4), 0, 0, KEEP, False)]
    for number in range(12):
        patch = noise(11, 7, 4, seed=number)
        patches.append((patch, number + 2, number, [KEEP, CLEAR, RESTORE][number % 3], number % 2))
    frames = split(gpufilter, apng(30, 20, patches, hidden=hidden))
    assert_same_frames(frames, list(composed(30, 20, patches)), tolerance=1)


def test_an_opaque_apng_that_clears_gains_alpha(gpufilter):
    red = flat(4, 4, [255, 0, 0])
    frames = split(gpufilter, apng(4, 4, [(red, 0, 0, CLEAR, 0), (red[:2], 0, 0, KEEP, 0)]))
    assert frames[1][:, 0].tolist() == [[255, 0, 0, 255]] * 2 + [[0, 0, 0, 0]] * 2


@pytest.mark.parametrize("output", ["png", "webp"])
def test_an_animation_keeps_frames_delays_and_loops(each_device, output):
    if output == "webp":
        need("libwebp")
    frames = moving_square()
    frames.insert(2, frames[1])
    data = whole_frames_apng(frames, plays=3)
    file = converted(each_device, data, f"-r 31x19 --lossless -F {output}")
    assert_same_frames(frames_of(file, "RGB"), resized(frames, (31, 19)))
    assert delays_of(file) == [40, 80, 120, 160, 200, 240]
    assert Image.open(io.BytesIO(file)).info["loop"] == 3
    assert each_device("-r", "31x19", "--lossless", "-F", output, stdin=data).stdout == file


def test_the_gpu_writes_the_same_animations(gpu, gpufilter, tmp_path):
    names = [f"{channels}.png" for channels in [1, 2, 3, 4]]
    for channels, name in enumerate(names, 1):
        (tmp_path / name).write_bytes(whole_frames_apng(moving_square(30, 300, 200, channels)))
    for program in [gpu, gpufilter]:
        program("-g", 2, "-r", "61%", "--report", "report", "-t", program.device, *names)
        assert {line["device"][:3] for line in records(tmp_path / "report")} == {program.device}
    for name in names:
        assert (tmp_path / "gpu" / name).read_bytes() == (tmp_path / "cpu" / name).read_bytes()


def test_any_number_of_threads_gives_the_same_files(gpufilter, tmp_path):
    names = [f"{count}.png" for count in [1, 2, 7, 30]]
    for name in names:
        (tmp_path / name).write_bytes(whole_frames_apng(moving_square(int(name[:-4]), 200)))
    for jobs in [1, 3, 16]:
        gpufilter(
            "-j",
            jobs,
            "-r",
            "9x,50%",
            "--report",
            "report",
            "-o",
            f"{jobs}/{{size}}{{stem}}.png",
            *names,
        )
        assert [line["status"] for line in records(tmp_path / "report")] == ["ok"] * 8
    for path in (tmp_path / "1").iterdir():
        assert path.read_bytes() == (tmp_path / "3" / path.name).read_bytes()
        assert path.read_bytes() == (tmp_path / "16" / path.name).read_bytes()


def test_webp_animations_keep_alpha_and_metadata(gpufilter):
    need("libwebp")
    frames = moving_square(channels=4)
    frames[3][:9] = 0
    data = saved(
        frames, "WEBP", lossless=True, duration=[10, 20, 30, 40, 1234], icc_profile=rgb_profile()
    )
    assert_same_frames(split(gpufilter, data), frames)
    file = converted(gpufilter, data, "--flip h")
    assert_same_frames(frames_of(file), [frame[:, ::-1] for frame in frames])
    assert delays_of(file) == [10, 20, 30, 40, 1234]
    assert Image.open(io.BytesIO(file)).info["icc_profile"] == rgb_profile()


def test_what_stands_still_in_a_lossy_webp_does_not_flicker(gpufilter):
    need("libwebp")
    frames = moving_square(width=96, height=64)
    frames[2][60, 90] ^= 255
    shown = frames_of(converted(gpufilter, whole_frames_apng(frames), "-F webp"), "RGB")
    for frame in shown[1:]:
        assert_equal(frame[26:50], shown[0][26:50])


def test_a_format_of_one_image_takes_the_first(gpufilter, tmp_path):
    frames = moving_square()
    data = whole_frames_apng(frames)
    assert_equal(pixels_with_warning(gpufilter, data, "only the first"), frames[0])
    assert_equal(pixels(gpufilter, data, "--pages 1"), frames[0])
    assert_equal(pixels(gpufilter, data, "--pages 4,9"), frames[3])
    assert "{n}" in gpufilter("--pages", "all", "input", "out.ppm", status=1).stderr
    assert "only 5 pages" in gpufilter("--pages", "6-", "input", "out.ppm", status=1).stderr
    assert not (tmp_path / "out.ppm").exists()
    gpufilter("-F", "ppm,png", "--report", "report", "-t", "both", "input")
    warned = {line["output"] for line in records(tmp_path / "report") if "warning" in line}
    assert warned == {"both/input.ppm"}
    assert_same_frames(frames_of((tmp_path / "both/input.png").read_bytes()), frames)


def test_chosen_frames(gpufilter, tmp_path):
    frames = moving_square()
    file = converted(gpufilter, whole_frames_apng(frames), "--pages 2-3,5")
    assert_same_frames(frames_of(file), [frames[1], frames[2], frames[4]])
    assert delays_of(file) == [80, 120, 200]
    planned = gpufilter("--pages", "4-", "--dry-run", "-o", "{n}.ppm", "input").stdout
    assert planned == b"input -> 4.ppm\ninput -> 5.ppm\n"
    (tmp_path / "4.ppm").write_bytes(b"old")
    gpufilter("--pages", "4-", "-n", "--report", "report", "-o", "{n}.ppm", "input")
    fates = {line["frame"]: line["status"] for line in records(tmp_path / "report")}
    assert fates == {4: "skipped", 5: "ok"}
    assert_same_frames(frames_of((tmp_path / "5.ppm").read_bytes()), frames[4:])
    assert gpufilter("--info", "--pages", "all", "input").stdout.count(b"\t48x32\t") == 5


def test_the_file_of_a_frame_never_replaces_an_input(gpufilter, tmp_path):
    data = whole_frames_apng(moving_square())
    (tmp_path / "2.png").write_bytes(data)
    assert "is an input" in gpufilter("--pages", "all", "-o", "{n}.png", "2.png", status=1).stderr
    assert (tmp_path / "2.png").read_bytes() == data


@pytest.mark.parametrize("choice", ["", "0", "3-2", "2,1", "1,,2", "1-3,3", "-2", "a"])
def test_bad_choices(gpufilter, choice):
    assert "expected all" in gpufilter(f"--pages={choice}", "in", "out.png", status=2).stderr


def test_in_place_keeps_the_frames_and_needs_no_backup(gpufilter, tmp_path):
    frames = moving_square()
    (tmp_path / "a.png").write_bytes(whole_frames_apng(frames))
    assert gpufilter("-r", "50%", "--in-place", "a.png").stderr == ""
    assert_same_frames(frames_of((tmp_path / "a.png").read_bytes()), resized(frames, (24, 16)))
    assert [path.name for path in tmp_path.iterdir()] == ["a.png"]


@pytest.mark.parametrize("damage", ["cut", "flipped", "webp"])
def test_a_damaged_frame_leaves_no_output(gpufilter, tmp_path, damage):
    frames = moving_square()
    data = whole_frames_apng(frames)
    if damage == "webp":
        need("libwebp")
        data = saved([noise(48, 32, seed=n) for n in range(5)], "WEBP", lossless=True)
    middle = len(data) * 7 // 10
    (tmp_path / "bad").write_bytes(
        flip_byte(data, middle) if damage == "flipped" else data[:middle]
    )
    assert gpufilter("bad", "out", status=1).stderr.count("\n") == 1
    assert [path.name for path in tmp_path.iterdir()] == ["bad"]
    assert "kept what could be read" in gpufilter("--tolerant", "bad", "out").stderr
    assert len(frames_of((tmp_path / "out").read_bytes())) >= 3


def test_too_many_frames_are_refused(gpufilter, tmp_path):
    data = whole_frames_apng([flat(1, 1, [0])] * 2)
    control = chunk(b"fcTL", struct.pack(">5I2H2B", 0, 1, 1, 0, 0, 1, 1, 0, 0))
    data = data.replace(
        chunk(b"acTL", struct.pack(">II", 2, 0)), chunk(b"acTL", struct.pack(">II", 100_001, 0))
    )
    (tmp_path / "many").write_bytes(data[:-12] + control * 99_999 + data[-12:])
    assert "limit of 100000" in gpufilter("many", "out.png", status=1).stderr


def test_public_animations(gpufilter, corpus):
    need("libwebp")
    for path in sorted(corpus.glob("formats/webp/*.webp")):
        data = path.read_bytes()
        assert_same_frames(split(gpufilter, data, "--channels rgba"), frames_of(data, "RGBA"))
        file = converted(gpufilter, data, "--lossless")
        assert_same_frames(frames_of(file, "RGBA"), frames_of(data, "RGBA"))
        assert delays_of(file) == delays_of(data)
    for name in ["blend_op_over", "dispose_op_previous_region", "delay"]:
        data = (corpus / f"formats/apng/{name}.png").read_bytes()
        last = split(gpufilter, data, "--channels rgba")[-1]
        assert_same_frames([last], frames_of(data, "RGBA")[-1:])


def test_an_animation_is_trimmed_and_normalized_as_one_image(each_device):
    frames = [np.full((30, 40, 1), 50, np.uint8) for _ in range(3)]
    for number, frame in enumerate(frames):
        frame[5 + number, 10 + 4 * number] = 80 + 35 * number
    expected = [np.round((frame[5:8, 10:19] - 50) * 2.55 + 1e-6) for frame in frames]
    data = whole_frames_apng(frames)
    assert_same_frames(frames_of(converted(each_device, data, "--trim --normalize")), expected, 1)
    assert_same_frames(split(each_device, data, "--trim --normalize"), expected, 1)
