"""Runs many images through one process, to compare devices."""

import hashlib
import json
import os
import shutil
from pathlib import Path


def written(folder, files):
    for name, data in files.items():
        (folder / name).write_bytes(data)
    return [folder / name for name in files]


def corpus_files():
    """Only one of the large photos, to keep the outputs small."""
    if not os.environ.get("GPUFILTER_CORPUS"):
        return []
    patterns = ["pngsuite/[!x]*.png", "jpeg/*", "orientation/*", "photos/*.png", "photos/*450D.jpg"]
    folder = Path(os.environ["GPUFILTER_CORPUS"]).resolve()
    return [path for pattern in patterns for path in sorted(folder.glob(pattern))]


def outcomes(program, options, inputs, env=None):
    """The digest of each output by name, and the report. One input is bad, so the status is 1."""
    (program.folder / "bad").write_bytes(b"no image")
    template = "out/{stem}-{w}x{h}-{size}.npy" if "-r" in options.split() else "out/{stem}.npy"
    arguments = [*options.split(), "--report", "report", "-o", template, "bad", *inputs]
    program(*arguments, status=1, env=env, timeout=600)
    folder = program.folder / "out"
    digests = {path.name: hashlib.sha1(path.read_bytes()).digest() for path in folder.iterdir()}
    shutil.rmtree(folder)
    report = map(json.loads, (program.folder / "report").read_text().splitlines())
    return digests, list(report)


def differences(expected, actual):
    return sorted({name for name, _ in expected.items() ^ actual.items()})


def values(report, key, status="ok"):
    return {line[key] for line in report if line["status"] == status}
