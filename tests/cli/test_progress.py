"""The progress bar. A named pipe among the inputs holds a run for as long as a test needs."""

import os
import re
import subprocess

import arrays
import pytest
from program import PATH
from terminal import Terminal

IMAGE = arrays.encode(arrays.noise(8, 8))


@pytest.fixture
def start(gpufilter, tmp_path):
    (tmp_path / "a.pam").write_bytes(IMAGE)
    os.mkfifo(tmp_path / "held.pam")

    def on_terminal(arguments, term="xterm", **options):
        environment = {**gpufilter.environment, "TERM": term}
        return Terminal([PATH, *arguments.split()], cwd=tmp_path, env=environment, **options)

    return on_terminal


def test_the_bar_appears_while_nothing_finishes_and_is_erased(start, tmp_path):
    with start("held.pam out.png") as terminal:
        assert terminal.wait_for(rb" 0/1 files, 0\.0/s, 0:(\d\d) elapsed")[1] >= b"01"
        (tmp_path / "held.pam").write_bytes(IMAGE)
        assert terminal.finish() == 0
        assert terminal.screen() == []


def test_the_bar_shows_rate_and_time_left_and_leaves_messages_readable(start, tmp_path):
    with start("-j 2 -t out a.pam held.pam") as terminal:
        terminal.wait_for(rb"\[#{12}-{12}\] 1/2 files, \d\.\d/s, 0:\d\d left")
        (tmp_path / "held.pam").write_bytes(b"not an image")
        assert terminal.finish() == 1
        failure, count = terminal.screen()
        assert failure.startswith("gpufilter: held.pam: ")
        assert "files" not in failure
        assert count == "gpufilter: 1 of 2 files failed"


def test_the_bar_fits_a_narrow_terminal(start):
    with start("--progress held.pam out.png", columns=20) as terminal:
        assert len(terminal.wait_for(rb"\r(.*?)\x1b\[K")[1]) == 19


def test_a_stream_counts_frames(start):
    with start("--stream -o {n}.png", stdin=subprocess.PIPE) as terminal:
        terminal.process.stdin.write(IMAGE * 3)
        terminal.process.stdin.flush()
        terminal.wait_for(rb"\r3 frames, ")
        terminal.process.stdin.close()
        assert terminal.finish() == 0


@pytest.mark.parametrize(("option", "term"), [("--quiet", "xterm"), ("", "dumb")])
def test_no_bar_where_none_is_wanted(start, tmp_path, option, term):
    # The second run, begun once the first is reading, shows when a bar would be overdue.
    with start(f"{option} held.pam out.png", term) as silent:
        with open(tmp_path / "held.pam", "wb") as pipe:
            with start("- out.png", stdin=subprocess.PIPE) as clock:
                clock.wait_for(rb"0:(?!0[01])\d\d elapsed")
            pipe.write(IMAGE)
        assert silent.finish() == 0
        assert silent.output == b""


def test_progress_without_a_terminal_is_plain_lines(gpufilter, tmp_path):
    (tmp_path / "a.pam").write_bytes(IMAGE)
    log = gpufilter("--progress", "-t", "out", "a.pam").stderr
    assert re.search(r"^gpufilter: 1/1 files, [\d.]+/s, 0:\d\d elapsed\n\Z", log, re.MULTILINE)
    assert "\x1b" not in log


def test_an_image_is_not_awaited_from_the_keyboard(start):
    with start("") as terminal:
        assert terminal.finish() == 2
        assert "--help" in terminal.screen()[0]
