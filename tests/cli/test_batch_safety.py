"""Nothing is lost: outputs are whole or absent, and inputs stay as they are."""

import io
import os
import pty
import resource
import shutil
import signal
import stat
import struct
import subprocess

import pytest
from batches import (
    contents,
    finish,
    names,
    pixels,
    records,
    running,
    same_pixels,
    save,
    save_all,
    wait_until,
)


def usable(*wrapper):
    tool = wrapper[0]
    if not shutil.which(tool) or subprocess.run([*wrapper, "true"], check=False).returncode:
        pytest.skip(f"{tool} cannot be used here")
    return wrapper


@pytest.fixture
def unprivileged():
    """A wrapper under which permissions bind even root."""
    return usable("setpriv", "--bounding-set=-all", "--inh-caps=-all") if os.geteuid() == 0 else ()


def cut_in_half(path):
    path.write_bytes(path.read_bytes()[: path.stat().st_size // 2])


@pytest.mark.parametrize("template", ["out/{stem}.ppm", "out/{stem}-{w}.ppm"])
def test_of_outputs_that_collide_the_first_is_done(gpufilter, tmp_path, template):
    first = [save(tmp_path / f"a/{n}.png", 24, 400) for n in range(150)]
    later = [save(tmp_path / f"b/{n}.png", 24, 1) for n in range(150)]
    inputs = [path for pair in zip(first, later, strict=True) for path in pair]
    done = gpufilter("-j8", "-o", template, "--report", "report", *inputs, status=1)
    failed = {r["input"] for r in records(tmp_path / "report") if r["status"] == "failed"}
    assert failed == set(map(str, later))
    assert done.stderr.splitlines()[-1] == "gpufilter: 150 of 300 files failed"
    assert [pixels(path).shape[0] for path in (tmp_path / "out").iterdir()] == [400] * 150


def test_a_collision_names_both_inputs(gpufilter, tmp_path):
    done = gpufilter("-t", "out", "-F", "jpeg", *save_all(tmp_path, "a.jpg", "a.png"), status=1)
    assert "gpufilter: a.png: out/a.jpg is already the output of a.jpg\n" in done.stderr


def test_collisions_are_seen_through_other_spellings(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "x/a.png", "y/a.png")
    done = gpufilter("-o", "new/{dir}/../{stem}.png", *inputs, status=1)
    assert "y/a.png: " in done.stderr
    assert same_pixels(tmp_path / "new/a.png", tmp_path / "x/a.png")

    (tmp_path / "out").mkdir()
    (tmp_path / "out/q.png").symlink_to("p.png")
    assert (
        "q.png: " in gpufilter("-t", "out", *save_all(tmp_path, "p.png", "q.png"), status=1).stderr
    )
    assert same_pixels(tmp_path / "out/p.png", tmp_path / "p.png")


def test_collisions_are_seen_across_shards(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "a.png", "a.ppm")  # CRC-32 modulo 5 parts them
    statuses = []
    for shard in range(5):
        with running(gpufilter, "--shard", f"{shard}/5", "-F", "png", "-t", "out", *inputs) as run:
            statuses.append(finish(run)[0])
    assert sorted(statuses) == [0, 0, 0, 0, 1]
    assert same_pixels(tmp_path / "out/a.png", tmp_path / "a.png")


@pytest.mark.parametrize(
    "arguments",
    [
        "a.png a.png",
        "a.png hard.png",
        "a.png soft.png",
        "-t . a.png",
        "-o missing/../{stem}.png a.png",
        "-o a.png b.png a.png",
        "-o a.png b.png soft.png",
        "--stream -o {stem}.png a.png",
    ],
)
def test_an_input_is_never_an_output(gpufilter, tmp_path, arguments):
    save_all(tmp_path, "a.png", "b.png")
    os.link(tmp_path / "a.png", tmp_path / "hard.png")
    (tmp_path / "soft.png").symlink_to("a.png")
    before = contents(tmp_path)
    assert "is an input" in gpufilter("-r", "4x4", *arguments.split(), status=1).stderr
    assert contents(tmp_path) == before


def test_redirected_streams_count_as_files(gpufilter, tmp_path):
    image = save(tmp_path / "a.png")
    before = image.read_bytes()
    with image.open("rb") as file, running(gpufilter, "-", "a.png", stdin=file) as run:
        assert finish(run)[0] == 1
    with image.open("ab") as file, running(gpufilter, "a.png", stdout=file) as run:
        assert finish(run)[0] == 1
    assert image.read_bytes() == before


def test_in_place_replaces_each_good_file_once(gpufilter, tmp_path):
    save_all(tmp_path, "a.png", "bad.png")
    save(tmp_path / "really-png.jpg", format="PNG")
    cut_in_half(tmp_path / "bad.png")
    before = contents(tmp_path)
    gpufilter("--in-place", "-r", "50%", *before, "./a.png", status=1)
    after = contents(tmp_path)
    assert after.keys() == before.keys()
    assert after["bad.png"] == before["bad.png"]
    assert after["really-png.jpg"].startswith(b"\x89PNG")
    assert pixels(tmp_path / "a.png").shape == (8, 12, 3)


def test_no_clobber_and_update(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "older.png", "same.png", "newer.png", "absent.png")
    (tmp_path / "out").mkdir()
    for name, seconds in [("older.png", 999), ("same.png", 1000), ("newer.png", 1001)]:
        (tmp_path / "out" / name).write_bytes(b"old")
        os.utime(tmp_path / name, (1000, 1000))
        os.utime(tmp_path / "out" / name, (seconds, seconds))
    for option, written in [("-n", "absent.png"), ("-u", "older.png")]:
        gpufilter(option, "-t", "out", "--report", "report", *inputs)
        statuses = {record["input"]: record["status"] for record in records(tmp_path / "report")}
        assert statuses == dict.fromkeys(inputs, "skipped") | {written: "ok"}
        assert same_pixels(tmp_path / written, tmp_path / "out" / written)
    assert (tmp_path / "out/same.png").read_bytes() == b"old"


def test_permissions_are_kept_or_follow_the_umask(gpufilter, tmp_path):
    save(tmp_path / "a.png")
    gpufilter("a.png", "b.png", umask=0o027)
    assert stat.S_IMODE((tmp_path / "b.png").stat().st_mode) == 0o640
    (tmp_path / "b.png").chmod(0o606)
    owner = (1234, 5678) if os.geteuid() == 0 else (os.geteuid(), os.getegid())
    os.chown(tmp_path / "b.png", *owner)
    gpufilter("a.png", "b.png", umask=0o027)
    status = (tmp_path / "b.png").stat()
    assert (stat.S_IMODE(status.st_mode), status.st_uid, status.st_gid) == (0o606, *owner)


def test_an_access_list_is_kept(gpufilter, tmp_path):
    save_all(tmp_path, "a.png", "b.png")
    entries = [(1, 6, -1), (2, 6, 1234), (4, 0, -1), (16, 6, -1), (32, 0, -1)]
    rights = struct.pack("<I", 2) + b"".join(struct.pack("<HHi", *entry) for entry in entries)
    try:
        os.setxattr(tmp_path / "b.png", "system.posix_acl_access", rights)
    except OSError:
        pytest.skip("no access lists here")
    gpufilter("a.png", "b.png")
    assert os.getxattr(tmp_path / "b.png", "system.posix_acl_access") == rights


@pytest.mark.parametrize("dangling", [False, True])
def test_a_link_is_written_through(gpufilter, tmp_path, dangling):
    save_all(tmp_path, "a.png", "store/other.png" if dangling else "store/real.png")
    (tmp_path / "store/inner.png").symlink_to("real.png")
    (tmp_path / "outer.png").symlink_to("store/inner.png")
    gpufilter("a.png", "outer.png")
    assert (tmp_path / "outer.png").is_symlink()
    assert same_pixels(tmp_path / "store/real.png", tmp_path / "a.png")


def test_pipes_and_devices_are_written_directly(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "a.png", "b.png")
    os.mkfifo(tmp_path / "fifo.png")
    with running(gpufilter, "a.png", "fifo.png") as run:
        assert same_pixels(io.BytesIO((tmp_path / "fifo.png").read_bytes()), tmp_path / "a.png")
        assert finish(run) == (0, "")
    assert (tmp_path / "fifo.png").is_fifo()
    (tmp_path / "null").symlink_to(os.devnull)
    gpufilter("-o", "null", *inputs)

    (tmp_path / "log").write_bytes(b"before")
    with (
        (tmp_path / "log").open("ab") as log,
        running(gpufilter, "a.png", "/dev/fd/1", stdout=log) as run,
    ):
        assert finish(run) == (0, "")
    assert (tmp_path / "log").read_bytes().startswith(b"before\x89PNG")


def test_an_image_never_goes_to_a_terminal(gpufilter, tmp_path):
    save(tmp_path / "a.png")
    screen, terminal = pty.openpty()
    for output, expected in [("-", 2), (os.ttyname(terminal), 1)]:
        with running(gpufilter, "a.png", output, stdout=terminal) as run:
            status, messages = finish(run)
        assert status == expected
        assert "terminal" in messages
    os.write(terminal, b"first")
    assert os.read(screen, 5) == b"first"
    os.close(screen)
    os.close(terminal)


def test_a_failed_input_gives_no_bytes(each_device, tmp_path):
    cut_in_half(save(tmp_path / "cut.png", 1000, 1000))
    (tmp_path / "old.ppm").write_bytes(b"old")
    assert each_device("-F", "pnm", "cut.png", status=1).stdout == b""
    each_device("cut.png", "old.ppm", status=1)
    assert names(tmp_path) == ["cut.png", "old.ppm"]
    assert (tmp_path / "old.ppm").read_bytes() == b"old"


@pytest.fixture
def large_and_small(tmp_path):
    save(tmp_path / "large.ppm", 600, 600)
    save(tmp_path / "small.ppm")
    (tmp_path / "out").mkdir()
    return ["-t", "out", "large.ppm", "small.ppm"]


def test_a_full_disk_leaves_the_old_file(gpufilter, large_and_small):
    script = """mount -t tmpfs -o size=256k none out && echo old > out/large.ppm &&
        { "$@"; echo $?; ls -A out; cat out/large.ppm; }"""
    usable("unshare", "-rm", "sh", "-c", 'mount -t tmpfs none "$0"', gpufilter.folder)
    wrapper = ["unshare", "-rm", "sh", "-c", script, "sh"]
    with running(gpufilter, "-j1", *large_and_small, wrapper=wrapper) as run:
        listing, messages = run.communicate(timeout=120)
    assert listing.split() == b"1 large.ppm small.ppm old".split()
    assert b"out/large.ppm: cannot write: No space left on device" in messages


def test_a_limit_on_file_size_fails_one_file(gpufilter, tmp_path, large_and_small):
    def limit():
        resource.setrlimit(resource.RLIMIT_FSIZE, (200_000, 200_000))

    assert "too large" in gpufilter(*large_and_small, status=1, preexec_fn=limit).stderr
    assert names(tmp_path / "out") == ["small.ppm"]


def test_a_closed_pipe_is_a_failure(gpufilter, large_and_small):
    with running(gpufilter, "large.ppm") as run:
        assert run.stdout.read(2) == b"P6"
        run.stdout.close()
        assert run.wait(120) == 1
        assert run.stderr.read() == b"gpufilter: standard output: cannot write: Broken pipe\n"


def test_permissions_are_respected(gpufilter, tmp_path, unprivileged):
    save_all(tmp_path / "in", "fine.png", "locked/a.png", "protected.png", "secret/b.png")
    (tmp_path / "out/locked").mkdir(parents=True, mode=0o555)
    (tmp_path / "out/protected.png").touch(0o444)
    (tmp_path / "in/secret").chmod(0)
    with running(gpufilter, "-j1", "-R", "-t", "out", "in", wrapper=unprivileged) as run:
        status, messages = finish(run)
    (tmp_path / "in/secret").chmod(0o755)
    assert status == 1
    assert messages.splitlines() == [
        "gpufilter: out/locked/a.png: cannot write: Permission denied",
        "gpufilter: out/protected.png: cannot write: Permission denied",
        "gpufilter: in/secret: Permission denied",
        "gpufilter: 3 of 4 files failed",
    ]
    assert names(tmp_path / "out") == ["fine.png", "protected.png"]


def test_a_working_folder_below_a_locked_one(gpufilter, tmp_path, unprivileged):
    save_all(tmp_path / "locked/here", "a.png", "b.png", "out/a.png")
    gpufilter.folder = tmp_path / "locked/here"
    wrapper = ["sh", "-c", 'chmod 0 .. && exec "$@"', "sh", *unprivileged]
    with running(gpufilter, "-r", "4x4", "-t", "out", "a.png", "b.png", wrapper=wrapper) as run:
        outcome = finish(run)
    (tmp_path / "locked").chmod(0o755)
    assert outcome == (0, "")
    assert [pixels(path).shape for path in (gpufilter.folder / "out").iterdir()] == [(4, 4, 3)] * 2


@pytest.mark.parametrize(
    ("output", "cause"),
    [
        ("absent/b.png", "No such file or directory"),
        ("a.png/b.png", "Not a directory"),
        ("loop.png", "Too many levels of symbolic links"),
    ],
)
def test_an_impossible_output_is_named(gpufilter, tmp_path, output, cause):
    save(tmp_path / "a.png")
    (tmp_path / "loop.png").symlink_to("loop.png")
    done = gpufilter("a.png", output, status=1)
    assert done.stderr == f"gpufilter: {output}: cannot write: {cause}\n"


def test_a_target_that_is_no_folder_fails_once(gpufilter, tmp_path):
    done = gpufilter("-t", "a.png", *save_all(tmp_path, "a.png", "b.png"), status=1)
    assert done.stderr.count("Not a directory") == 1


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM, signal.SIGKILL])
def test_a_batch_resumes_after_a_signal(gpufilter, tmp_path, number):
    inputs = [save(tmp_path / f"in/{n}.ppm", 300, 300) for n in range(40)]
    gpufilter("-g", "1", "-t", "plain", *inputs)
    expected = contents(tmp_path / "plain")
    os.mkfifo(tmp_path / "never.ppm")  # keeps the run from ending first
    arguments = ["-j3", "-g", "1", "-t", "out", *inputs]
    with running(gpufilter, *arguments, "never.ppm") as run:
        wait_until((tmp_path / "out/5.ppm").exists)
        run.send_signal(number)
        assert run.wait(120) == -number
    left = contents(tmp_path / "out")
    if number == signal.SIGKILL:  # which leaves hidden files where all files need names
        left = {name: data for name, data in left.items() if not name.startswith(".gpufilter-")}
    assert left.items() <= expected.items()
    gpufilter("-n", *arguments)
    assert expected.items() <= contents(tmp_path / "out").items()


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGTERM])
def test_a_signal_in_mid_file_leaves_the_old_one(gpufilter, tmp_path, number):
    frame = save(tmp_path / "frame.ppm").read_bytes()
    (tmp_path / "out").mkdir()
    (tmp_path / "out/film.ppm").write_bytes(b"old")
    arguments = ["--stream", "--report", "-", "-", "out/film.ppm"]
    with running(gpufilter, *arguments) as run:
        run.stdin.write(frame)
        run.stdin.flush()
        assert b'"ok"' in run.stdout.readline()
        run.send_signal(number)
        assert run.wait(120) == -number
    assert contents(tmp_path / "out") == {"film.ppm": b"old"}
