"""No run costs anyone an original."""

import io
import os
import resource
import shutil
import signal
import subprocess
from pathlib import Path

import numpy as np
import oracle
import pytest
from arrays import encode, noise
from batches import contents, finish, names, pixels, records, running, save, save_all, wait_until
from image_files import scene, tiff
from metadata_files import (
    ARTIST,
    PHOTO,
    PICTURE,
    TAKEN,
    described,
    exif_of,
    jpeg_with,
    need,
    opened,
)
from PIL import Image, JpegImagePlugin

VIDEO = b"\0\0\0\x18ftypmp42\0\0\0\0mp42isom\0\0\0\x10mdat" + bytes(8)


def cmyk(file_format):
    file = io.BytesIO()
    Image.fromarray(PICTURE).convert("CMYK").save(file, file_format)
    return file.getvalue()


LOSSES = {
    "a video": lambda: jpeg_with(trailer=VIDEO),
    "CMYK inks": lambda: cmyk("jpeg"),
    "further bands": lambda: tiff(noise(8, 8, 6), 1, {338: [0] * 5}),
    "further pages": lambda: encode(PICTURE) * 2,
    "the original samples": lambda: tiff(noise(8, 8, 1).astype(np.float64), 1),
    "damaged image data": lambda: oracle.saved(PICTURE, "jpeg")[:-2] + b"junk\xff\xd9",
}


@pytest.mark.parametrize("loss", LOSSES)
def test_a_file_that_holds_more_than_its_result_is_kept(gpufilter, tmp_path, loss):
    old = LOSSES[loss]()
    if old.startswith(b"II"):
        need("libtiff")
    for backup in ["a~", "a.~2~"]:
        (tmp_path / "a").write_bytes(old)
        done = gpufilter("-r", "50%", "--in-place", "--quiet", "--report", "report", "a")
        assert loss in done.stderr
        assert done.stderr.endswith(f"kept as {backup}\n")
        assert records(tmp_path / "report")[0]["backup"] == backup
        assert (tmp_path / backup).read_bytes() == old != (tmp_path / "a").read_bytes()
    (tmp_path / "a").write_bytes(old)
    gpufilter("-r", "50%", "--in-place", "--no-backup", "a")
    assert names(tmp_path) == ["a", "a.~2~", "a~", "report"]


def test_metadata_is_kept_or_else_the_file(gpufilter, tmp_path):
    old = described("jpeg", {ARTIST: "someone"}, comment=b"a caption")
    (tmp_path / "a").write_bytes(old)
    assert gpufilter("-r", "50%", "--in-place", "a").stderr == ""
    assert exif_of((tmp_path / "a").read_bytes())[ARTIST] == "someone"
    assert names(tmp_path) == ["a"]
    assert "EXIF" in gpufilter("-F", "ppm", "--in-place", "a").stderr
    assert b"a caption" in (tmp_path / "a~").read_bytes()


def test_a_file_whose_pixels_would_not_change_is_untouched(gpufilter, tmp_path):
    files = save_all(tmp_path, "a.jpg", "b.png")
    before = [(tmp_path / name).stat() for name in files]
    gpufilter("-r", "2048x2048", "-m", "fit", "--no-upscale", "--in-place", *files)
    after = [(tmp_path / name).stat() for name in files]
    assert [(s.st_ino, s.st_mtime_ns) for s in after] == [(s.st_ino, s.st_mtime_ns) for s in before]
    gpufilter("-q", "10", "--in-place", "a.jpg")
    assert (tmp_path / "a.jpg").stat().st_size < before[0].st_size


@pytest.mark.parametrize(("quality", "subsampling"), [(40, 0), (98, 1), (3, 2)])
def test_a_jpeg_keeps_its_tables(each_device, tmp_path, quality, subsampling):
    old = oracle.saved(scene(64, 48), "jpeg", quality=quality, subsampling=subsampling)
    (tmp_path / "a.jpg").write_bytes(old)
    copy = each_device("-r", "80%", "-q", "keep", "a.jpg").stdout
    each_device("-r", "80%", "--in-place", "a.jpg")
    for new in [opened(copy), opened((tmp_path / "a.jpg").read_bytes())]:
        assert new.width == 51
        assert new.quantization == opened(old).quantization
        assert JpegImagePlugin.get_sampling(new) == subsampling


@pytest.mark.parametrize("name", ["a.png", "a.tif"])
@pytest.mark.parametrize("mode", ["P", "1"])
def test_moving_pixels_keeps_a_palette_or_one_bit(gpufilter, tmp_path, name, mode):
    if name == "a.tif":
        need("libtiff")
    old = Image.fromarray(PICTURE).convert(mode)
    old.save(tmp_path / name)
    gpufilter("--rotate", "90", "--in-place", name)
    assert Image.open(tmp_path / name).mode == mode
    assert np.array_equal(pixels(tmp_path / name), np.rot90(old, -1))


def test_attributes_and_times(gpufilter, tmp_path):
    path = save(tmp_path / "a.png")
    os.utime(path, ns=(1, 1_234_567_890_123_456_789))
    gpufilter("-g", "1", "--preserve-times", "a.png", "b.png")
    assert (tmp_path / "b.png").stat().st_mtime_ns == path.stat().st_mtime_ns
    try:
        os.setxattr(path, "user.rating", b"5")
    except OSError:
        pytest.skip("no extended attributes here")
    gpufilter("-r", "50%", "--in-place", "a.png")
    assert os.getxattr(path, "user.rating") == b"5"


def test_a_wildcard_with_two_matches_keeps_the_second(gpufilter, tmp_path):
    photos = {
        f"{n}.jpg": described("jpeg", {PHOTO: {TAKEN: f"2020:01:0{n} 10:00:00"}}) for n in "12"
    }
    for name, data in photos.items():
        (tmp_path / name).write_bytes(data)
    assert "kept as 2.jpg~" in gpufilter("-r", "8x", "--quiet", *photos).stderr
    assert (tmp_path / "2.jpg~").read_bytes() == photos["2.jpg"]
    for options in [[], [], ["--metadata", "all"], ["--metadata", "all"]]:
        assert gpufilter(*options, "1.jpg", "again.jpg").stderr == ""


def test_a_newer_file_that_takes_the_name_is_not_overwritten(gpufilter, tmp_path):
    (tmp_path / "a.ppm").write_bytes(encode(noise(1500, 1000)))
    save(tmp_path / "new.ppm")
    newer = (tmp_path / "new.ppm").read_bytes()
    with running(gpufilter, "-j1", "--simd", "none", "-g", "9", "--in-place", "a.ppm") as process:
        files = Path(f"/proc/{process.pid}/fd")
        wait_until(lambda: any(fd.resolve().name == "a.ppm" for fd in files.iterdir()))
        (tmp_path / "new.ppm").rename(tmp_path / "a.ppm")
        status, messages = finish(process)
    assert (status, "changed while" in messages) == (1, True)
    assert contents(tmp_path) == {"a.ppm": newer}


@pytest.mark.parametrize(
    ("arguments", "status"),
    [
        ("-K k.csv --report k.csv a.png b.png", 2),
        ("-T list --report listed -t out", 2),
        ("-T list --report list -t out", 2),
        ("--overlay listed --report listed a.png b.png", 2),
        ("--overlay listed a.png listed", 1),
        ("-K k.csv -F png a.png k.csv", 1),
    ],
)
def test_no_file_that_is_read_is_written(gpufilter, tmp_path, arguments, status):
    shutil.copy(save(tmp_path / "a.png"), tmp_path / "listed")
    (tmp_path / "k.csv").write_text("1,2,1\n")
    (tmp_path / "list").write_text("listed\n")
    before = contents(tmp_path)
    gpufilter(*arguments.split(), status=status)
    assert contents(tmp_path) == before


def test_names_that_only_sizes_or_frames_make_equal(gpufilter, tmp_path):
    save_all(tmp_path, "x.pgm", "x.pnm", "x.ppm")
    failures = 0
    for shard in ["0/3", "1/3", "2/3"]:
        command = ["--shard", shard, "-o", "s/{stem}_{w}.png", "x.pgm", "x.pnm", "x.ppm"]
        with running(gpufilter, *command) as process:
            failures += finish(process)[1].count("already the output of x.pgm")
    assert failures == 2
    frames = [encode(noise(4, 4, 1, seed=n)) for n in range(12)]
    (tmp_path / "a.pgm").write_bytes(b"".join(frames[:11]))
    (tmp_path / "a1.pgm").write_bytes(frames[11])
    gpufilter("--stream", "-F", "npy", "-o", "o/{stem}{n}", "a.pgm", "a1.pgm", status=1)
    assert np.array_equal(np.load(tmp_path / "o/a11"), noise(4, 4, 1, seed=10)[..., 0])


def test_a_name_never_climbs_a_folder(gpufilter, tmp_path):
    shutil.copy(save(tmp_path / "a.png"), tmp_path / "...png")
    gpufilter("-o", "t/{stem}/x.{ext}", "...png")
    assert names(tmp_path) == ["...png", "a.png", "t/...png/x.png"]


def test_an_empty_output_from_before_a_power_cut_is_not_done(gpufilter, tmp_path):
    os.utime(save(tmp_path / "a.png"), (1, 1))
    for option in ["-n", "-u"]:
        (tmp_path / "b.png").write_bytes(b"")
        os.utime(tmp_path / "b.png", (2, 2))
        gpufilter(option, "a.png", "b.png")
        assert pixels(tmp_path / "b.png").shape == (16, 24, 3)


def test_files_wait_for_descriptors(gpufilter, tmp_path):
    save(tmp_path / "a.png", 600, 400)
    sizes = ",".join(f"{width}x" for width in range(500, 600))

    def limit():
        resource.setrlimit(resource.RLIMIT_NOFILE, (64, 64))

    gpufilter("-r", sizes, "-o", "o/{w}.ppm", "a.png", preexec_fn=limit)
    assert [pixels(tmp_path / f"o/{w}.ppm").shape[1] for w in range(500, 600)] == [*range(500, 600)]
    assert len(names(tmp_path / "o")) == 100


def test_files_wait_for_address_space(gpufilter, tmp_path):
    def limit():
        resource.setrlimit(resource.RLIMIT_AS, (512 << 20, 512 << 20))

    if subprocess.run(
        [gpufilter.path, "-V"], preexec_fn=limit, capture_output=True, check=False
    ).returncode:
        pytest.skip("a sanitizer needs more address space")
    photo = oracle.saved(scene(2000, 1500), "jpeg", progressive=True)
    for number in range(32):
        (tmp_path / f"{number}.jpg").write_bytes(photo)
    gpufilter("-j16", "-r", "50%", "-F", "png", "-R", "-t", "o", ".", preexec_fn=limit)
    assert len(names(tmp_path / "o")) == 32


def test_the_first_process_of_a_container_stops_on_a_signal(gpufilter, tmp_path):
    wrapper = ["unshare", "--map-root-user", "--pid", "--fork"]
    if not shutil.which("unshare") or subprocess.run([*wrapper, "true"], check=False).returncode:
        pytest.skip("no process namespaces here")
    with running(gpufilter, "--stream", "-o", "{n}.png", wrapper=wrapper) as process:
        process.stdin.write(encode(PICTURE))
        process.stdin.flush()
        wait_until((tmp_path / "1.png").exists)
        child = subprocess.check_output(["pgrep", "-P", str(process.pid)])
        os.kill(int(child), signal.SIGTERM)
        assert process.wait(60) == 128 + signal.SIGTERM
