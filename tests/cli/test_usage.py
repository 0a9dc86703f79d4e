"""The command line: what it takes, and how it refuses the rest."""

import io

import arrays
import numpy as np
import oracle
import pytest

IMAGE = arrays.noise(12, 9)


@pytest.fixture(autouse=True)
def _input(tmp_path):
    (tmp_path / "in.png").write_bytes(oracle.saved(IMAGE, "PNG"))


def refusal(gpufilter, *arguments, **options):
    """The one line of a usage error, which must have written nothing."""
    before = set(gpufilter.folder.iterdir())
    done = gpufilter(*arguments, status=2, **options)
    assert done.stdout == b""
    assert set(gpufilter.folder.iterdir()) == before
    assert done.stderr.startswith("gpufilter: ")
    assert done.stderr.count("\n") == 1
    return done.stderr


@pytest.mark.parametrize(
    ("option", "value", "expectation"),
    [
        ("--resize", "big", "WxH, Wx, xH or N%"),
        ("--resize", "300", "300x for a width, x300 for a height, 300x300 or 300%"),
        ("--resize", "30x40!", "use -r 30x40"),
        ("--resize", "30x40^", "-r 30x40 -m outside"),
        ("--resize", "30x40>", "-r 30x40 -m fit --no-upscale"),
        ("--resize", "30x40<", "-r 30x40 -m fit"),
        ("--resize", "900@", "-r WxH -m fit"),
        ("--resize", "0x4", "at least 1"),
        ("--resize", "1000001x", "limit of 1000000"),
        ("--crop", "3x4-1-1", "WxH+X+Y"),
        ("--gaussian", "1000.01", "0 to 1000"),
        ("--gaussian", "-1", "0 to 1000"),
        ("--gaussian", "nan", "0 to 1000"),
        ("--gaussian", "1,5", "0 to 1000"),
        ("--box", "4002", "1 to 4001"),
        ("--box", "0", "1 to 4001"),
        ("--sharpen", "1,inf", "SIGMA,AMOUNT"),
        ("--sharpen", "1001", "0 to 1000"),
        ("--kernel", "blur", "sobel-x"),
        ("--kernel", "1,2;3", "row 2"),
        ("--kernel-file", "absent.csv", "No such file"),
        ("--kernel-file", ".", "Is a directory"),
        ("--divisor", "0", "other than 0"),
        ("--bias", "x", "a number"),
        ("--rotate", "left", "a number of degrees"),
        ("--mode", "fi", "exact, fit, outside, cover or pad"),
        ("--background", "pink", "#rrggbb"),
        ("--crop", "16:0", "W:H"),
        ("--margin", "-1", "from 0"),
        ("--margin", "1.5", "whole number"),
        ("--straighten", "inf", "degrees"),
        ("--median", "4", "odd number from 1 to 101"),
        ("--median", "103", "odd number from 1 to 101"),
        ("--erode", "3x4", "odd and at most 4001"),
        ("--erode", "4003", "odd and at most 4001"),
        ("--dilate", "disk:128", "0 to 127"),
        ("--bilateral", "2", "SIGMA,RANGE"),
        ("--bilateral", "16.1,5", "0 to 16"),
        ("--bilateral", "2,-5", "RANGE 0 or more"),
        ("--levels", "5", "BLACK,WHITE"),
        ("--levels", "5%,5%", "to differ"),
        ("--levels", "0,9,0", "GAMMA above 0"),
        ("--threshold", "half", "N%"),
        ("--overlay", "-", "name of a file"),
        ("--overlay-at", "top", "northwest"),
        ("--overlay-at", "north+5", "PLACE+X+Y"),
        ("--overlay-width", "0%", "above 0%"),
        ("--opacity", "0.5", "percentage"),
        ("--format", "psd", "png, jpeg"),
        ("--quality", "101", "1 to 100"),
        ("--compression", "10", "0 to 9"),
        ("--max-pixels", "0", "above 0"),
        ("--shard", "4/4", "K from 0 to N-1"),
        ("--shard", "0/0", "K/N"),
        ("--jobs", "0", "from 1"),
        ("--device", "gpu:", "auto, cpu, gpu or gpu:N"),
        ("--target-directory", "", "a name"),
        ("--report", "out.JPG", "report.jsonl"),
        ("--report", "absent/report", "No such file"),
    ],
)
def test_a_bad_value_is_named_with_its_option(gpufilter, option, value, expectation):
    line = refusal(gpufilter, option, value, "in.png", "out.png")
    assert f"{option} '{value}': " in line
    assert expectation in line


@pytest.mark.parametrize(
    ("command", "words"),
    [
        ("--resiz 5x5 in.png out.png", "unknown option '--resiz'; did you mean --resize?"),
        ("--qual=5 in.png out.png", "unknown option '--qual'"),
        ("--progres in.png out.png", "--progressive or --progress?"),
        ("--bogus in.png out.png", "unknown option '--bogus'\n"),
        ("-vZ in.png out.png", "unknown option '-Z'"),
        ("-resize 50% in.png out.png", "did you mean --resize, with -m fit"),
        ("-thumbnail 5x5 in.png out.png", "did you mean --resize WxH -m fit?"),
        ("-trim in.png out.png", "did you mean --trim?"),
        ("-strip in.png out.png", "did you mean --metadata none?"),
        ("in.png out.png -r", "-r/--resize: expected SIZE"),
        ("in.png out.png --depth", "--depth: expected BITS"),
        ("--linear=1 in.png out.png", "--linear: expected no value"),
        ("in.png in.png out.png", "use -t DIR"),
        ("-t a -o b in.png", "--target-directory and --output"),
        ("-t a --in-place in.png", "--target-directory and --in-place"),
        ("--in-place -n in.png", "--in-place and --no-clobber"),
        ("--info -t a in.png", "--info and --target-directory"),
        ("-t a", "no input files"),
        ("-R . out.png", "--recursive needs -t DIR"),
        ("-0 -t a in.png", "needs -T"),
        ("--opacity 5% in.png out.png", "--opacity needs an --overlay"),
        ("--trim 10% in.png out.png", "write --trim=10%"),
        ("--trim=10 in.png out.png", "--trim '10': expected a percentage"),
        ("--normalize=50% in.png out.png", "--normalize '50%': expected a percentage"),
        pytest.param("--trim " * 9 + "in.png out.png", "limit of 8", id="9 trims"),
        ("--abs -g 1 in.png out.png", "--abs needs a kernel"),
        ("-r 1x1,2x2 -r 3x3,4x4 -o {size}.png in.png", "only one -r"),
        ("-T - -t a -", "only once"),
        ("--report - in.png", "standard output"),
        ("--self-test in.png", "unexpected operand 'in.png'"),
        ("--report report in.png out.xyz", "xyz"),
        pytest.param("--transpose " * 65 + "in.png out.png", "limit of 64 steps", id="65 steps"),
        pytest.param("-k " + "1," * 255 + "1 in.png out.png", "limit of 255x255", id="256 wide"),
    ],
)
def test_a_bad_command_is_refused(gpufilter, command, words):
    assert words in refusal(gpufilter, *command.split())


def test_values_at_the_limits_are_taken(gpufilter):
    options = "-g 1000 -b 4001 -s 1000 -k " + "1," * 254 + "1" + " --transpose" * 60
    flat = arrays.flat(3, 2, [200])
    arrays.assert_equal(arrays.filtered(gpufilter, flat, options), flat)


@pytest.mark.parametrize(
    "command",
    [
        "in.png --resize=5x4 - -F npy",
        "-Fnpy -r5x4 in.png",
        "--format NPY --resize 5x4 -- in.png -",
        "-i nearest -F png -r 5x4 in.png -i lanczos -F npy",
    ],
)
def test_spellings_of_one_command(gpufilter, command):
    done = gpufilter(*command.split(), env={"POSIXLY_CORRECT": "1"})
    arrays.assert_equal(arrays.load(io.BytesIO(done.stdout)), oracle.pillow_resize(IMAGE, (5, 4)))


def test_two_dashes_end_the_options(gpufilter, tmp_path):
    (tmp_path / "in.png").rename(tmp_path / "--help")
    gpufilter("--", "--help", "-r.npy")
    arrays.assert_equal(np.load(tmp_path / "-r.npy"), IMAGE)


@pytest.mark.parametrize(
    ("options", "expected"),
    [
        ("-k 1 --divisor 2 -k 1 --bias 10", 60),
        ("-k 1 --bias 10 -k 1 --divisor 2", 55),
        ("--bias 10 -k 1 -k 1 --divisor 2", 55),
        ("-k -1 --flip h --abs -k 2 --divisor 1", 200),
    ],
)
def test_divisor_bias_and_abs_belong_to_one_kernel(gpufilter, options, expected):
    assert arrays.filtered(gpufilter, arrays.grey([[100]]), options).item() == expected


def test_the_environment_names_the_default_device(gpufilter):
    bad = {"GPUFILTER_DEVICE": "tpu"}
    assert "GPUFILTER_DEVICE 'tpu': expected auto" in refusal(gpufilter, "in.png", env=bad)
    assert gpufilter("-d", "cpu", "in.png", env=bad).stdout
    assert gpufilter("--help", env=bad).stdout
    assert gpufilter("in.png", env={"GPUFILTER_DEVICE": ""}).stdout
    hidden = {"GPUFILTER_DEVICE": "gpu", "CUDA_VISIBLE_DEVICES": ""}
    assert gpufilter("in.png", env=hidden, status=3).stdout == b""
