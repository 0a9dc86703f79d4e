"""Runs the program under test."""

import functools
import os
import subprocess
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PATH = Path(os.environ.get("GPUFILTER", ROOT / "build" / "gpufilter")).resolve()
EMULATED = PATH.parent / "tests/emulator/gpufilter_emulated"


@functools.cache
def gpu_count():
    listing = subprocess.run([PATH, "--list-devices"], capture_output=True, text=True, check=True)
    return int(listing.stdout.split()[0])


@functools.cache
def built_with(library):
    version = subprocess.run([PATH, "--version"], capture_output=True, text=True, check=True)
    return library in version.stdout


class Program:
    def __init__(self, folder, device, path=PATH):
        self.path = path
        self.folder = folder
        self.device = device
        self.environment = {**os.environ, "GPUFILTER_DEVICE": device}

    def __call__(self, *arguments, status=0, stdin=b"", env=None, timeout=120, **options):
        """Runs it and checks the exit status. `stdout` is bytes and `stderr` is text."""
        options.setdefault("cwd", self.folder)
        done = subprocess.run(
            [self.path, *map(str, arguments)],
            input=stdin,
            capture_output=True,
            env={**self.environment, **(env or {})},
            timeout=timeout,
            check=False,
            **options,
        )
        done.stderr = done.stderr.decode(errors="replace")
        assert done.returncode == status, done.stderr
        return done
