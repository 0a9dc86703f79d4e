"""What the program makes of a file, from disk and through a pipe alike."""

import io

import arrays


def converted(program, data, options):
    """The bytes of the output; `options` are split at spaces."""
    (program.folder / "input").write_bytes(data)
    done = program(*options.split(), "input")
    assert done.stderr == ""
    return done.stdout


def pixels(program, data, options=""):
    image = arrays.load(io.BytesIO(converted(program, data, options + " -F npy")))
    arrays.assert_equal(arrays.filtered(program, data, options), image)
    return image


def converted_with_warning(program, data, warning, options=""):
    (program.folder / "input").write_bytes(data)
    done = program(*options.split(), "input")
    assert done.stderr.count("\n") == 1
    assert done.stderr.startswith("gpufilter: input: ")
    assert warning in done.stderr
    return done.stdout


def pixels_with_warning(program, data, warning, options=""):
    file = converted_with_warning(program, data, warning, options + " -F npy")
    return arrays.load(io.BytesIO(file))


def assert_refused(program, data, cause, options="", **run_options):
    """With one line that names the file and the cause, and no output."""
    (program.folder / "input").write_bytes(data)
    for name in ["input", "-"]:
        stdin = data if name == "-" else b""
        done = program(*options.split(), name, "refused.npy", status=1, stdin=stdin, **run_options)
        assert done.stderr.count("\n") == 1
        assert name == "-" or done.stderr.startswith("gpufilter: input: ")
        assert cause in done.stderr, done.stderr
        assert not list(program.folder.glob("*refused*"))
