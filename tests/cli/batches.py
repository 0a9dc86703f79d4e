"""Folders of small images, and processes that are watched while they run."""

import contextlib
import json
import subprocess
import time
import zlib

import numpy as np
from arrays import noise
from PIL import Image
from program import PATH


def save(path, width=24, height=16, **options):
    """Noise that depends on the file's name."""
    path.parent.mkdir(parents=True, exist_ok=True)
    seed = zlib.crc32(path.name.encode(errors="surrogateescape"))
    Image.fromarray(noise(width, height, seed=seed)).save(path, **options)
    return path


def save_all(folder, *names):
    for name in names:
        save(folder / name)
    return list(names)


def pixels(file):
    with Image.open(file) as image:
        return np.asarray(image)


def same_pixels(first, second):
    return np.array_equal(pixels(first), pixels(second))


def contents(folder):
    """The bytes of every file below a folder, hidden ones included, by relative name."""
    files = (path for path in folder.rglob("*") if path.is_file())
    return {str(path.relative_to(folder)): path.read_bytes() for path in files}


def names(folder):
    return sorted(contents(folder))


def records(report):
    return [json.loads(line) for line in report.read_bytes().splitlines()]


def wait_until(condition, seconds=120):
    deadline = time.monotonic() + seconds
    while not condition():
        assert time.monotonic() < deadline, "it never happened"
        time.sleep(0.01)


@contextlib.contextmanager
def running(program, *arguments, wrapper=(), **options):
    streams = dict.fromkeys(["stdin", "stdout", "stderr"], subprocess.PIPE)
    command = [*wrapper, PATH, *map(str, arguments)]
    with subprocess.Popen(
        command, cwd=program.folder, env=program.environment, **{**streams, **options}
    ) as process:
        try:
            yield process
        finally:
            process.kill()


def finish(process, stdin=None):
    """The exit status and the messages."""
    messages = process.communicate(stdin, timeout=120)[1]
    return process.returncode, messages.decode()


def shell(program, script):
    """Runs a line as typed, with the program under test on PATH."""
    environment = {**program.environment, "PATH": f"{PATH.parent}:{program.environment['PATH']}"}
    done = subprocess.run(
        ["bash", "-e", "-o", "pipefail", "-c", script],
        cwd=program.folder,
        env=environment,
        stdin=subprocess.DEVNULL,
        capture_output=True,
        timeout=300,
        check=False,
    )
    assert done.returncode == 0, done.stderr.decode(errors="replace")
    return done
