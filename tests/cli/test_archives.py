"""--tar."""

import gzip
import os
import tarfile

import numpy as np
import oracle
import pytest
from archives import members_of, tar
from arrays import assert_equal, noise
from batches import contents, names, records
from image_files import scene
from metadata_files import need, opened


@pytest.fixture(autouse=True)
def _needs_libarchive():
    need("libarchive")


def shard(count, first=0):
    members = {}
    for n in range(first, first + count):
        members[f"{n:04}.cls"] = b"%d" % n
        kind = "png" if n % 5 == 0 else "jpeg"
        members[f"{n:04}.{kind}"] = oracle.saved(scene(40 + n % 9, 30, seed=n), kind)
        members[f"{n:04}.meta.json"] = b"{}"
    return members


def special(kind, link=""):
    info = tarfile.TarInfo()
    info.type, info.linkname = kind, link
    return info


@pytest.mark.parametrize("jobs", [1, 5])
def test_members_are_as_loose_files_and_in_order(each_device, gpufilter, tmp_path, jobs):
    members = shard(300)
    (tmp_path / "in.tar").write_bytes(tar(members))
    for name, data in members.items():
        (tmp_path / name).write_bytes(data)
    images = [name for name in members if name.endswith("g")]
    gpufilter("-r", "16x16", "-F", "jpeg", "-t", "loose", *images)
    each_device(
        "-j", jobs, "--tar", "-r", "16x16", "-F", "jpeg", "--report", "r", "in.tar", "o.tar"
    )
    loose = contents(tmp_path / "loose")
    expected = [
        (name[:5] + "jpg", loose[name[:5] + "jpg"]) if name in images else (name, data)
        for name, data in members.items()
    ]
    assert list(members_of((tmp_path / "o.tar").read_bytes()).items()) == expected
    report = records(tmp_path / "r")
    assert (report[0]["input"], report[0]["output"]) == ("in.tar:0000.png", "o.tar:0000.jpg")
    assert [line["status"] for line in report] == ["ok"] * 301
    assert ("cuda" in {line["decoder"] for line in report}) == (each_device.device == "gpu")


def test_webdataset_reads_the_result(gpufilter, tmp_path):
    webdataset = pytest.importorskip("webdataset")
    members = shard(7) | {"0003.jpeg": b"broken"}
    (tmp_path / "in.tar").write_bytes(tar(members))
    gpufilter("--tar", "-r", "8x6", "-F", "png", "in.tar", "out.tar", status=1)
    dataset = webdataset.WebDataset(str(tmp_path / "out.tar"), shardshuffle=False)
    samples = list(dataset.decode("rgb8").to_tuple("cls", "png"))
    assert [label for label, _ in samples] == [0, 1, 2, 4, 5, 6]
    assert_equal(samples[1][1], oracle.pillow_resize(oracle.decoded(members["0001.jpeg"]), (8, 6)))


def test_a_bad_or_small_image_takes_its_sample_with_it(gpufilter, tmp_path):
    members = shard(4) | {"0001.jpeg": b"\xff\xd8 cut", "0001.late.txt": b"unsorted"}
    members["0002.jpeg"] = oracle.saved(noise(9, 9), "jpeg")
    (tmp_path / "in.tar").write_bytes(tar(members))
    done = gpufilter("--tar", "--min-size", "20x20", "in.tar", "out.tar", status=1)
    assert done.stderr.startswith("gpufilter: in.tar:0001.jpeg: ")
    kept = members_of((tmp_path / "out.tar").read_bytes())
    assert list(kept) == [name for name in members if name[:4] in {"0000", "0003"}]


def test_two_images_do_not_get_one_name(gpufilter):
    image = noise(5, 5)
    members = {"a.png": oracle.saved(image, "png"), "a.jpg": oracle.saved(image, "jpeg")}
    done = gpufilter("--tar", "-F", "jpeg", stdin=tar(members | shard(1)), status=1)
    assert "a.jpg is already the output of a.png" in done.stderr
    assert list(members_of(done.stdout)) == ["0000.cls", "0000.jpg", "0000.meta.json"]


@pytest.mark.parametrize("layout", [tarfile.GNU_FORMAT, tarfile.PAX_FORMAT])
def test_other_members_are_copied_and_none_reaches_the_disk(gpufilter, tmp_path, layout):
    png = oracle.saved(noise(5, 5), "png")
    long = "é字/" + "x" * 200
    members = {
        "d": special(tarfile.DIRTYPE),
        "../up.txt": b"up",
        "._b.png": b"attributes",
        long + ".png": png,
        "b.png": png,
        "c.png": special(tarfile.LNKTYPE, "b.png"),
        "e.png": special(tarfile.SYMTYPE, "b.png"),
        "empty": b"",
        "video.mp4": bytes(range(256)) * 270_000,
        "last.txt": b"end",
    }
    (tmp_path / "in").mkdir()
    done = gpufilter("--tar", "-F", "ppm", stdin=tar(members, format=layout), cwd=tmp_path / "in")
    ppm = gpufilter("-F", "ppm", stdin=png).stdout
    renamed = {"d": "", "../up.txt": b"up", "._b.png": b"attributes", long + ".ppm": ppm}
    renamed |= {"b.ppm": ppm, "c.ppm": "b.ppm", "e.ppm": "b.ppm"}
    assert members_of(done.stdout) == renamed | dict(list(members.items())[-3:])
    assert names(tmp_path) == []


def test_a_tree_of_shards(gpufilter, tmp_path):
    files = {
        "a.tar": tar(shard(3)),
        "d/b.tar.gz": tar(shard(3), "w:gz"),
        "d/c.tgz": tar({}, "w:gz"),
    }
    (tmp_path / "in/d").mkdir(parents=True)
    for name, data in (files | {"d/loose.png": b""}).items():
        (tmp_path / "in" / name).write_bytes(data)
    for part in ["0/2", "1/2"]:
        gpufilter("--tar", "-R", "-n", "--shard", part, "-F", "png", "-t", "out", "in")
    made = contents(tmp_path / "out")
    assert made.keys() == files.keys()
    assert gzip.decompress(made["d/b.tar.gz"]) == made["a.tar"]
    assert made["d/b.tar.gz"][4:8] == bytes(4), "a time stamp"
    assert members_of(made["d/c.tgz"]) == {}
    os.utime(tmp_path / "out/a.tar", (5, 5))
    gpufilter("--tar", "-R", "-n", "-t", "out", "in")
    assert (tmp_path / "out/a.tar").stat().st_mtime == 5


def test_sizes_give_archives_and_formats_members(gpufilter, tmp_path):
    (tmp_path / "s.tar.gz").write_bytes(tar(shard(1), "w:gz"))
    gpufilter("--tar", "-r", "8x,4x", "-F", "png,jpeg", "-o", "{stem}-{size}.{ext}", "s.tar.gz")
    for width in [8, 4]:
        members = members_of((tmp_path / f"s-{width}x.tar.gz").read_bytes())
        assert list(members) == ["0000.cls", "0000.png", "0000.jpg", "0000.meta.json"]
        assert opened(members["0000.jpg"]).width == width


def test_a_cut_or_damaged_archive_leaves_no_output(gpufilter, tmp_path):
    whole = tar(shard(20))
    packed = bytearray(gzip.compress(whole, 0))
    flipped = packed.replace(b"{}", b"[]")
    cuts = [whole[:size] for size in [100, 512, 1024, 1300, len(whole.rstrip(b"\0")) + 510]]
    for data in [*cuts, packed[:-4], packed[:5000], flipped, whole + whole, np.ones(999).tobytes()]:
        (tmp_path / "in.tar").write_bytes(data)
        done = gpufilter("--tar", "in.tar", "out.tar", status=1)
        assert done.stderr.startswith("gpufilter: in.tar: ")
        assert names(tmp_path) == ["in.tar"]


@pytest.mark.parametrize("options", ["--in-place", "--stream", "--pages 1", "-o {w}.tar"])
def test_usage_errors(gpufilter, options):
    gpufilter("--tar", *options.split(), "a.tar", status=2)
