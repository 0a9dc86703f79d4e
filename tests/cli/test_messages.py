"""What a run prints: failures, warnings, --dry-run, -v, --report and --time."""

import json
import os
import re
import subprocess

import arrays
import oracle
import pytest
from program import PATH

PNG = oracle.saved(arrays.noise(400, 300), "PNG")
STAGES = ["decode", "upload", "filter", "download", "encode"]
ODD_NAMES = {
    b"line\nbreak\r": r"line\nbreak\r",
    b'tab\t"quote"\\': r'tab\t"quote"\\',
    b"\x1b[2J\x7f": r"\x1b[2J\x7f",
    b"latin\xe9 \xc0\xaf \xed\xa0\x80 \xe2\x82": r"latin\xe9 \xc0\xaf \xed\xa0\x80 \xe2\x82",
    "c1\u009b\u2028".encode(): r"c1\xc2\x9b\xe2\x80\xa8",
    "é日本\U0001f600%s".encode(): "é日本\U0001f600%s",
}


@pytest.fixture(autouse=True)
def _inputs(tmp_path):
    for name in "a.png", "b.png":
        (tmp_path / name).write_bytes(PNG)
    (tmp_path / "cut.png").write_bytes(PNG[: len(PNG) // 2])


def read_report(path):
    return [json.loads(line) for line in path.read_text(encoding="utf-8").splitlines()]


def test_success_is_silent(gpufilter):
    done = gpufilter("-t", "out", "a.png", "b.png")
    assert (done.stdout, done.stderr) == (b"", "")


def test_one_failure_is_one_line(gpufilter):
    done = gpufilter("absent.png", "out.png", status=1)
    assert re.fullmatch(r"gpufilter: absent\.png: .*No such file or directory\n", done.stderr)
    assert gpufilter(stdin=b"text", status=1).stderr.startswith("gpufilter: standard input: ")


def test_a_batch_with_failures_ends_with_their_count(gpufilter):
    done = gpufilter("--quiet", "-t", "out", "a.png", "cut.png", "absent.png", "b.png", status=1)
    *lines, count = done.stderr.splitlines()
    assert sorted(line.split(": ")[1] for line in lines) == ["absent.png", "cut.png"]
    assert count == "gpufilter: 2 of 4 files failed"


def test_a_bad_input_is_reported_once_for_all_its_sizes(gpufilter):
    done = gpufilter("-r", "4x,5x,6x", "-o", "{stem}{size}.png", "cut.png", "a.png", status=1)
    assert done.stderr.count("cut.png") == 1
    assert done.stderr.endswith(": 3 of 6 outputs failed\n")


def test_quiet_silences_warnings(gpufilter):
    command = "--tolerant", "cut.png", "out.png"
    assert gpufilter(*command).stderr.startswith("gpufilter: cut.png: warning: ")
    assert gpufilter(*command, "--quiet").stderr == ""


@pytest.mark.parametrize(("raw", "shown"), ODD_NAMES.items(), ids=range(len(ODD_NAMES)))
def test_odd_names_are_escaped_everywhere(gpufilter, tmp_path, raw, shown):
    name = os.fsdecode(raw) + ".png"
    shown += ".png"
    assert gpufilter(name, status=1).stderr.startswith(f"gpufilter: {shown}: ")
    assert f"'{shown}'" in gpufilter("-m", name, status=2).stderr

    (tmp_path / name).write_bytes(PNG)
    assert gpufilter("--info", name).stdout.decode().startswith(f"{shown}\tpng\t")
    assert gpufilter("--dry-run", "-t", "out", name).stdout.decode() == f"{shown} -> out/{shown}\n"
    gpufilter("--report", "report", "-t", "out", name)
    [line] = read_report(tmp_path / "report")
    assert (line["input"], line["output"]) == (name, f"out/{name}")


def test_a_dry_run_writes_no_report(gpufilter, tmp_path):
    done = gpufilter("--dry-run", "--report", "report", "a.png", "out.jpg")
    assert done.stdout == b"a.png -> out.jpg\n"
    assert not (tmp_path / "report").exists()


@pytest.mark.parametrize("command", ["--help", "--info a.png", "--dry-run a.png out.png"])
def test_a_full_standard_output_is_a_failure(gpufilter, command):
    with open("/dev/full", "wb") as full:
        done = subprocess.run(
            [PATH, *command.split()],
            stdout=full,
            stderr=subprocess.PIPE,
            cwd=gpufilter.folder,
            env=gpufilter.environment,
            check=False,
        )
    assert done.returncode == 1
    assert b"standard output: cannot write: No space left" in done.stderr


def test_a_closed_standard_error_spoils_no_file(gpufilter, tmp_path):
    gpufilter("-v", "--report", "report", "a.png", "out.png", preexec_fn=lambda: os.close(2))
    assert [line["status"] for line in read_report(tmp_path / "report")] == ["ok"]


def test_verbose_says_which_device_and_why(gpufilter):
    done = gpufilter("-v", "-d", "auto", "a.png", "out.png")
    assert re.fullmatch(r"gpufilter: using cpu \(.+\): \S.+\n", done.stderr)


def test_the_report_has_a_line_for_each_output(gpufilter, tmp_path):
    (tmp_path / "report").write_text("an older, longer report\n" * 100)
    (tmp_path / "b.jpg").touch()
    options = ["--report", "report", "-n", "-r", "50%", "-o", "{stem}.jpg"]
    done = gpufilter(*options, "a.png", "b.png", "cut.png", status=1)
    ok, skipped, failed = sorted(read_report(tmp_path / "report"), key=lambda line: line["input"])

    assert ok.keys() == skipped.keys() == failed.keys()
    ms = ok.pop("ms")
    assert list(ms) == STAGES
    assert [ms[stage] > 0 for stage in STAGES] == [True, False, True, False, True]
    assert ok.pop("decoder")
    assert ok == {
        "input": "a.png",
        "output": "a.jpg",
        "status": "ok",
        "error": None,
        "width": 200,
        "height": 150,
        "device": "cpu",
    }
    assert (skipped["status"], skipped["output"], skipped["width"]) == ("skipped", "b.jpg", None)
    assert failed["status"] == "failed"
    assert f"gpufilter: cut.png: {failed['error']}\n" in done.stderr


def test_the_report_numbers_frames(gpufilter):
    done = gpufilter("--stream", "--report", "-", "-o", "{n}.png", stdin=PNG * 2)
    assert [json.loads(line)["frame"] for line in done.stdout.splitlines()] == [1, 2]
    assert re.search(rb'"filter":\d+\.\d{4},', done.stdout)


def test_a_usage_error_keeps_an_older_report(gpufilter, tmp_path):
    (tmp_path / "report").write_text("old")
    gpufilter("--report", "report", "a.png", "out.xyz", status=2)
    assert (tmp_path / "report").read_text() == "old"


def test_the_report_never_replaces_an_input(gpufilter, tmp_path):
    (tmp_path / "link").symlink_to("a.png")
    assert "an input" in gpufilter("--report", "link", "a.png", "out.png", status=2).stderr
    assert (tmp_path / "a.png").read_bytes() == PNG


def test_a_lost_report_is_a_failure(gpufilter, tmp_path):
    done = gpufilter("--report", "/dev/full", "a.png", "out.png", status=1)
    assert "/dev/full: cannot write the report: No space left" in done.stderr
    assert (tmp_path / "out.png").exists()


def time_rows(table):
    """Each row's label, with its milliseconds and megapixels a second."""
    rows = re.findall(r"^(.*\S) +(\d+\.\d{3})(?: +(\d+\.\d))?$", table, re.MULTILINE)
    return {label: (float(ms), float(rate or 0)) for label, ms, rate in rows}


def megapixels(row):
    return pytest.approx(row[0] * row[1] / 1000, rel=0.1)


def test_time_shows_each_stage_and_pass(each_device):
    as_rows = {"GPUFILTER_GPU_JPEG": "off"}  # or the upload would be part of decoding
    table = each_device("--time", "-g", "2", "-r", "50%", "a.png", "out.jpg", env=as_rows).stderr
    assert table.startswith(f"device: {each_device.device}")
    rows = time_rows(table)
    stages = STAGES if each_device.device == "gpu" else ["decode", "filter", "encode"]
    passes = [label for label in rows if label.startswith("  ")]
    assert [label for label in rows if label not in passes] == [
        "start-up",
        *stages,
        "total (wall clock)",
    ]
    assert [label.split()[-1] for label in passes] == ["400x300", "200x150"]
    assert all(rows[label][1] > 0 for label in stages + passes)
    assert megapixels(rows["decode"]) == 0.12
    assert megapixels(rows["encode"]) == 0.03


def test_time_adds_up_a_batch_and_counts_each_decode_once(gpufilter):
    options = "--time", "-r", "50%,100x100", "-o", "{stem}{size}.jpg"
    table = gpufilter(*options, "a.png", "b.png").stderr
    assert "totals of 4 outputs" in table
    assert megapixels(time_rows(table)["decode"]) == 0.24
    assert megapixels(time_rows(table)["encode"]) == 0.08
