"""Which files a walk or a list gives."""

import pytest
from batches import contents, names, records, save, save_all
from metadata_files import opened


def test_a_walk_takes_recent_formats_and_counts_raw_files(gpufilter, tmp_path):
    save_all(tmp_path / "in", "a.BMP", "b.png")
    for name in ["c.CR2", "d.nef", "e.txt"]:
        (tmp_path / "in" / name).write_bytes(b"x")
    done = gpufilter("-R", "-t", "out", "in")
    assert "passed over 2 images in formats that cannot be read: .cr2 .nef\n" in done.stderr
    assert names(tmp_path / "out") == ["a.BMP", "b.png"]


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ("-F jpeg -t out", "already the output of in/a.png"),
        ("--depth 16 -t out", "bmp cannot hold"),
        ("-o {dir}/{stem}.png -n", "already the output"),
        ("-r 50% --in-place", "--include"),
    ],
)
def test_a_recent_format_costs_a_script_nothing(gpufilter, tmp_path, options, cause):
    save_all(tmp_path / "in", "a.bmp", "a.png")
    before = (tmp_path / "in/a.bmp").read_bytes()
    assert cause in gpufilter("-R", "--report", "report", *options.split(), "in").stderr
    statuses = {line["input"]: line["status"] for line in records(tmp_path / "report")}
    assert statuses == {"in/a.bmp": "skipped", "in/a.png": "skipped" if "-n" in options else "ok"}
    assert (tmp_path / "in/a.bmp").read_bytes() == before


def test_a_misnamed_file_keeps_its_name_and_format(gpufilter, tmp_path):
    for name in ["a.heic", "a.gif"]:
        save(tmp_path / name, format="jpeg")
    gpufilter("-t", "out", "a.heic", "a.gif")
    formats = {name: opened(data).format for name, data in contents(tmp_path / "out").items()}
    assert formats == {"a.heic": "JPEG", "a.gif": "JPEG"}


def test_globs_narrow_a_walk(gpufilter, tmp_path):
    save_all(tmp_path / "in", "a.JPG", "a.bmp", "b.png", "tn_c.jpg", "cache/d.jpg", "e/f.jpg")
    globs = "--include *.jpg --include ?.bmp --exclude TN_* --exclude cache"
    gpufilter("-R", *globs.split(), "-t", "out", "in")
    assert names(tmp_path / "out") == ["a.JPG", "a.bmp", "e/f.jpg"]
    gpufilter("-R", "--include", "*.bmp", "-r", "5x", "--in-place", "in")
    assert opened((tmp_path / "in/a.bmp").read_bytes()).width == 5
    gpufilter("--include", "*.bmp", "in/a.bmp", "b.png", status=2)


@pytest.mark.parametrize(
    "text",
    [
        "a b.png\r\né.png\r\n".encode(),
        "a b.png\ré.png\r".encode(),
        "a b.png\n   \n\té.png \n".encode("utf-8-sig"),
        '"a b.png"\r\n"é.png"\r\n'.encode("utf-16"),
    ],
)
def test_a_list_as_editors_save_it(gpufilter, tmp_path, text):
    files = save_all(tmp_path, "a b.png", "é.png")
    gpufilter("-T", "-", "-t", "out", stdin=text)
    assert names(tmp_path / "out") == files


def test_a_listed_name_may_really_have_blanks(gpufilter, tmp_path):
    save_all(tmp_path, " a.png", "a.png")
    gpufilter("-T", "-", "-t", "out", stdin=b" a.png\n")
    assert names(tmp_path / "out") == [" a.png"]


def test_a_folder_as_the_last_operand_takes_the_outputs(gpufilter, tmp_path):
    save_all(tmp_path, "in/a.jpg", "b.png", "out/old.png")
    gpufilter("in/a.jpg", "out")
    gpufilter("-F", "ppm", "in/a.jpg", "b.png", "out/")
    assert names(tmp_path / "out") == ["a.jpg", "a.ppm", "b.ppm", "old.png"]
