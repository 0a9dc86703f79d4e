"""--stream: a run of images through one process."""

import io
import shutil
import threading
from pathlib import Path

import numpy as np
import pytest
from arrays import noise
from batches import contents, finish, names, pixels, running, shell
from PIL import Image

needs_ffmpeg = pytest.mark.skipif(not shutil.which("ffmpeg"), reason="no ffmpeg")


def encoded(image, kind="PPM"):
    file = io.BytesIO()
    Image.fromarray(image).save(file, kind)
    return file.getvalue()


def test_frames_of_any_size_and_format_keep_their_order(each_device):
    sides = [400 if number % 7 == 0 else 5 + number for number in range(60)]
    kinds = ["PPM", "PNG", "JPEG"]
    frames = [encoded(noise(side, side), kinds[n % 3]) for n, side in enumerate(sides)]
    done = each_device("--stream", "-j6", "--flip", "v", "-F", "pnm", stdin=b"".join(frames))
    assert done.stdout == b"".join(encoded(pixels(io.BytesIO(frame))[::-1]) for frame in frames)


@pytest.mark.parametrize("kind", ["PPM", "PNG", "JPEG"])
def test_each_frame_comes_out_before_the_next_goes_in(gpufilter, kind):
    with running(gpufilter, "--stream", "-j4", "-F", "pnm") as run:
        for number in range(3):
            frame = encoded(noise(8, 8, seed=number), kind)
            expected = encoded(pixels(io.BytesIO(frame)))
            run.stdin.write(frame)
            run.stdin.flush()
            assert run.stdout.read(len(expected)) == expected
        assert finish(run) == (0, "")


def test_without_stream_only_the_first_image_is_read(gpufilter):
    first, second = (encoded(noise(8, 8, seed=number)) for number in range(2))
    assert gpufilter(stdin=first + second).stdout == first


def with_bad_second_frame():
    frames = [bytearray(encoded(noise(30, 30, seed=number), "PNG")) for number in range(3)]
    frames[1][500] ^= 1
    return b"".join(frames)


def test_a_bad_frame_is_reported_and_skipped(gpufilter):
    done = gpufilter("--stream", "-F", "pnm", stdin=with_bad_second_frame(), status=1)
    assert done.stdout == encoded(noise(30, 30, seed=0)) + encoded(noise(30, 30, seed=2))
    assert "standard input: frame 2: " in done.stderr
    assert done.stderr.endswith("1 of 3 frames failed\n")


def test_fail_fast_writes_nothing_after_a_bad_frame(gpufilter, tmp_path):
    arguments = ["--stream", "--fail-fast", "-j4", "-F", "pnm", "-"]
    done = gpufilter(*arguments, stdin=with_bad_second_frame(), status=1)
    assert done.stdout == encoded(noise(30, 30, seed=0))
    gpufilter(*arguments, "film.ppm", stdin=with_bad_second_frame(), status=1)
    assert names(tmp_path) == []


def test_a_cut_or_empty_stream_fails(gpufilter):
    frame = encoded(noise(8, 8))
    assert gpufilter("--stream", stdin=frame + frame[:-1], status=1).stdout == frame
    assert "empty" in gpufilter("--stream", status=1).stderr


def test_frames_go_to_numbered_files_or_to_one(gpufilter, tmp_path):
    frames = [encoded(noise(8, 6, seed=number)) for number in range(3)]
    (tmp_path / "film.ppm").write_bytes(b"".join(frames))
    (tmp_path / "each").mkdir()
    (tmp_path / "each/2-8.ppm").write_bytes(b"old")
    gpufilter("--stream", "-n", "-o", "each/{n}-{w}.ppm", "film.ppm")
    kept = {"1-8.ppm": frames[0], "2-8.ppm": b"old", "3-8.ppm": frames[2]}
    assert contents(tmp_path / "each") == kept
    gpufilter("--stream", "-t", "whole", "film.ppm")
    assert contents(tmp_path / "whole") == {"film.ppm": b"".join(frames)}
    assert gpufilter("--stream", "--dry-run", "film.ppm", "x.ppm").stdout == b"film.ppm -> x.ppm\n"


def test_a_frame_never_replaces_an_input(gpufilter, tmp_path):
    film = encoded(noise(8, 6)) * 3
    (tmp_path / "2.ppm").write_bytes(film)
    assert "frame 2: " in gpufilter("--stream", "-o", "{n}.ppm", "2.ppm", status=1).stderr
    assert (tmp_path / "2.ppm").read_bytes() == film


def test_a_closed_pipe_ends_the_stream(gpufilter, tmp_path):
    (tmp_path / "film.ppm").write_bytes(encoded(noise(200, 200)) * 50)
    with running(gpufilter, "--stream", "-j3", "film.ppm") as run:
        run.stdout.close()
        assert run.wait(120) == 1
        assert run.stderr.read().count(b"Broken pipe") == 1


def test_memory_does_not_grow_with_the_frames(gpufilter):
    frame = encoded(noise(320, 240))
    gpufilter.environment["ASAN_OPTIONS"] = "quarantine_size_mb=1"

    def memory_after(run, count):
        feeder = threading.Thread(
            target=lambda: (run.stdin.write(frame * count), run.stdin.flush())
        )
        feeder.start()
        for _ in range(count):
            assert run.stdout.read(len(frame)) == frame
        feeder.join()
        status = Path(f"/proc/{run.pid}/status").read_text()
        return int(status.split("VmRSS:")[1].split()[0]) * 1024

    with running(gpufilter, "--stream", "-j3") as run:
        early = memory_after(run, 100)
        assert memory_after(run, 600) - early < 50 * len(frame)


@needs_ffmpeg
def test_the_ffmpeg_example_keeps_every_frame_in_order(gpufilter):
    def brightness(video):
        raw = shell(gpufilter, f"ffmpeg -i {video} -f rawvideo -pix_fmt gray -").stdout
        return np.frombuffer(raw, np.uint8).reshape(-1, 64 * 96).mean(axis=1)

    shell(
        gpufilter,
        "ffmpeg -f lavfi -i 'color=s=96x64:r=25:d=2,format=gray,geq=lum=16+4*N' v.mp4\n"
        "ffmpeg -i v.mp4 -f image2pipe -c:v ppm - | gpufilter --stream -g 2 |"
        " ffmpeg -f image2pipe -c:v ppm -i - o.mp4",
    )
    filtered = brightness("o.mp4")
    assert len(filtered) == 50
    assert np.all(np.diff(filtered) > 0)
    np.testing.assert_allclose(filtered, brightness("v.mp4"), atol=4)
