"""Damage that leaves a file readable, and frames that are cut in the middle of a stream."""

import shutil
import subprocess

import numpy as np
import oracle
import pytest
from batches import contents, records
from image_files import exif_with_thumbnail, scene
from outcomes import written
from verdicts import pixels, pixels_with_warning

END = b"\xff\xd9"


def verdicts(program, names, *options):
    """The status of each input, or "warned"."""
    (program.folder / "bad").write_bytes(b"")
    program(*options, "-F", "pnm", "-o", "/dev/null", "--report", "r", "bad", *names, status=1)
    found = {line["input"]: line for line in records(program.folder / "r")}
    return ["warned" if "warning" in found[str(n)] else found[str(n)]["status"] for n in names]


def with_flipped_bits(file, count):
    places = np.random.default_rng(1).integers(file.index(b"\xff\xda") + 20, len(file) - 2, count)
    return {
        f"{n}.jpg": file[:at] + bytes([file[at] ^ 1 << n % 8]) + file[at + 1 :]
        for n, at in enumerate(places)
    }


def with_restarts(image, sampling):
    if not shutil.which("cjpeg"):
        pytest.skip("no cjpeg")
    command = ["cjpeg", "-restart", "1", "-sample", sampling]
    source = oracle.saved(image, "ppm")
    return subprocess.run(command, input=source, capture_output=True, check=True).stdout


@pytest.mark.parametrize("progressive", [False, True])
def test_bytes_left_over_in_a_jpeg_draw_a_warning(each_device, progressive):
    file = oracle.saved(scene(50, 40), "jpeg", progressive=progressive)
    kept = pixels_with_warning(each_device, file[:-2] + bytes(30) + END, "bytes left over")
    assert np.array_equal(kept, oracle.decoded(file))


@pytest.mark.skipif(not shutil.which("djpeg"), reason="no djpeg")
@pytest.mark.parametrize("kind", ["baseline", "progressive", "restarts"])
def test_no_flipped_bit_that_djpeg_notices_passes_in_silence(each_device, tmp_path, kind):
    image = scene(320, 240)
    file = oracle.saved(image, "jpeg", progressive=kind == "progressive", quality=90)
    file = with_restarts(image, "2x2") if kind == "restarts" else file
    paths = written(tmp_path, with_flipped_bits(file, 100))
    noticed = [
        path
        for path in paths
        if subprocess.run(["djpeg", path], capture_output=True, check=False).returncode != 0
    ]
    assert len(noticed) > 5
    assert "ok" not in verdicts(each_device, noticed)


@pytest.mark.parametrize("sampling", [None, "2x2", "2x1"])
def test_a_jpeg_in_bands_has_the_same_leftovers(gpufilter, tmp_path, sampling):
    image = scene(1200, 1000)
    file = with_restarts(image, sampling) if sampling else oracle.saved(image, "jpeg")
    ends = [at for at in range(len(file) - 1) if file[at : at + 2] in (b"\xff\xd2", END)]
    for at in ends:
        (tmp_path / "a.jpg").write_bytes(file[:at] + bytes(20) + file[at:])
        assert "bytes left over" in gpufilter("-j3", "a.jpg", "a.ppm").stderr
    (tmp_path / "a.jpg").write_bytes(file)
    assert gpufilter("-j3", "a.jpg", "a.ppm").stderr == ""


def test_a_bad_huffman_code_has_one_verdict(each_device, tmp_path):
    file = oracle.saved(scene(1200, 900), "jpeg", quality=98, subsampling=0)
    assert len(file) > 600_000  # smaller files are read into memory
    statuses = set()
    for at in [(n << 16) - back for n in (2, 5, 9) for back in (300, 900, 30_000)]:
        damaged = file[:at] + b"\xff\0" * 4 + file[at + 8 :]
        (tmp_path / "a.jpg").write_bytes(damaged)
        status = 1 if verdicts(each_device, ["a.jpg"], "-j1") == ["failed"] else 0
        from_file = each_device("-j3", "-F", "pnm", "a.jpg", status=status)
        from_pipe = each_device("-j1", "-F", "pnm", stdin=damaged, status=status)
        assert from_pipe.stdout == from_file.stdout
        assert from_pipe.stderr == from_file.stderr.replace("a.jpg", "standard input")
        statuses.add(status)
    assert 1 in statuses


def frame_of(kind, number):
    image = scene(24, 16, seed=number)
    if kind != "thumbnail":
        return oracle.saved(image, kind)
    exif = b"Exif\0\0" + exif_with_thumbnail(1, 1, oracle.saved(scene(8, 8), "jpeg"))
    file = oracle.saved(image, "jpeg", exif=exif)
    return file[:2] + file[20:]  # without JFIF's segment, as a camera writes it


@pytest.mark.parametrize("kind", ["jpeg", "thumbnail", "png"])
def test_a_cut_frame_fails_alone_wherever_the_cut_is(gpufilter, tmp_path, kind):
    whole, cut = frame_of(kind, 0), frame_of(kind, 1)
    lengths = range(1, len(cut) - (20 if kind == "png" else 4))
    film = whole + b"".join(cut[:length] + whole for length in lengths)
    options = ["--stream", "-F", "pnm", "--report", "r"]
    done = gpufilter(*options, stdin=film, status=1)
    statuses = [line["status"] for line in records(tmp_path / "r")]
    assert statuses == ["ok"] + ["failed", "ok"] * len(lengths)
    assert done.stdout == oracle.saved(oracle.decoded(whole), "ppm") * (len(lengths) + 1)


def test_frames_after_a_cut_one_keep_their_numbers(gpufilter, tmp_path):
    frames = [frame_of("jpeg", number) for number in range(4)]
    film = frames[0] + frames[1][:200] + frames[2] + frames[3]
    assert "frame 2: " in gpufilter("--stream", "-o", "{n}.ppm", stdin=film, status=1).stderr
    expected = {f"{n + 1}.ppm": oracle.saved(oracle.decoded(frames[n]), "ppm") for n in (0, 2, 3)}
    assert contents(tmp_path) == expected


@pytest.mark.parametrize(
    "header",
    [
        b"P7\r\nWIDTH 2\r\nHEIGHT 1\r\nDEPTH 3\r\nMAXVAL 255\r\nTUPLTYPE RGB\r\nENDHDR\r\n",
        b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 3\nMAXVAL 255\nENDHDR \t\n",
        b"P7\nWIDTH 2\nHEIGHT 1\nDEPTH 3\nMAXVAL 255\nENDHDR\n",
        b"P6\r\n2 1\r\n255\r\n",
        b"P6\r2 1\r255\r",
    ],
)
def test_no_line_end_shifts_the_samples(gpufilter, header):
    samples = [10, 20, 30, 40, 50, 60]
    assert pixels(gpufilter, header + bytes(samples)).ravel().tolist() == samples


@pytest.mark.parametrize(("scale", "order"), [(b"-255.0", "<"), (b"255", ">")])
def test_the_scale_of_a_pfm_is_its_white(gpufilter, scale, order):
    file = b"Pf\n2 1\n" + scale + b"\n" + np.array([127.5, 255], order + "f4").tobytes()
    assert pixels(gpufilter, file).ravel().tolist() == [0.5, 1]
