"""Finding the inputs of a batch, and naming its outputs."""

import os
import zlib

import pytest
from batches import contents, names, pixels, records, same_pixels, save, save_all, shell
from PIL import Image


def planned(program, *arguments, **options):
    lines = program("--dry-run", *arguments, **options).stdout.decode().splitlines()
    return [tuple(line.split(" -> ")) for line in lines]


def test_a_target_folder_is_made_and_names_are_kept(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "a.png", "deep/b.PPM")
    save(tmp_path / "c.dat", format="PNG")
    done = gpufilter("-t", "new/out", *inputs, "c.dat")
    assert (done.stdout, done.stderr) == (b"", "")
    assert names(tmp_path / "new/out") == ["a.png", "b.PPM", "c.dat"]
    assert same_pixels(tmp_path / "new/out/b.PPM", tmp_path / "deep/b.PPM")
    assert Image.open(tmp_path / "new/out/c.dat").format == "PNG"


def test_a_format_changes_the_extension(gpufilter, tmp_path):
    save(tmp_path / "bare", format="PNG")
    gpufilter("-F", "jpeg", "-t", "out", "bare", *save_all(tmp_path, "a.b.png"))
    assert names(tmp_path / "out") == ["a.b.jpg", "bare.jpg"]
    assert Image.open(tmp_path / "out/a.b.jpg").format == "JPEG"


@pytest.mark.parametrize(
    ("template", "operand", "expected"),
    [
        ("{dir}/{stem}-x.{ext}", "in/sub/a.b.png", "in/sub/a.b-x.png"),
        ("o/{dir}/{rel}/{stem}.jpg", "top.png", "o/././top.jpg"),
        ("o/{rel}/{stem}.{ext}", "in", "o/sub/a.b.png"),
        ("o/{rel}/{stem}.{ext}", "in/sub/", "o/./a.b.png"),
        ("{size}_{w}_{h}_{n}.png", "top.png", "50%_12_8_1.png"),
        ("{{{stem}}}{{w}}.png", "top.png", "{top}{w}.png"),
        ("{stem}.{ext}", "bare", "bare.png"),
    ],
)
def test_the_fields_of_a_template(gpufilter, tmp_path, template, operand, expected):
    save_all(tmp_path, "in/sub/a.b.png", "top.png")
    save(tmp_path / "bare", format="PNG")
    before = contents(tmp_path)
    arguments = ["-R", "-r", "50%", "-o", template, operand]
    assert [output for _, output in planned(gpufilter, *arguments)] == [expected]
    assert contents(tmp_path) == before
    assert not (tmp_path / "o").exists()
    gpufilter(*arguments)
    assert pixels(tmp_path / expected).shape == (8, 12, 3)


def test_names_are_taken_literally(gpufilter, tmp_path):
    stems = ["100%d", "{stem}", "{dir}}", "a[0]", "new\nline", "-r", "*", '\udcff"\\']
    inputs = save_all(tmp_path, *(f"{stem}.png" for stem in stems))
    gpufilter("-o", "out/{stem}.{ext}", "--report", "report", "--", *inputs)
    assert names(tmp_path / "out") == sorted(inputs)
    for name in inputs:
        assert same_pixels(tmp_path / name, tmp_path / "out" / name)
    assert {record["input"] for record in records(tmp_path / "report")} >= set(inputs[:-1])


def test_a_stem_never_stands_for_standard_output(gpufilter, tmp_path):
    save(tmp_path / "-.png")
    assert gpufilter("-o", "{stem}", "./-.png").stdout == b""
    assert same_pixels(tmp_path / "-", tmp_path / "-.png")


def test_a_pipe_can_name_its_output_by_size(gpufilter, tmp_path):
    gpufilter("-o", "{stem}-{w}.{ext}", "-", stdin=save(tmp_path / "a.png").read_bytes())
    assert same_pixels(tmp_path / "stdin-24.png", tmp_path / "a.png")


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("-o {name}.png a.png", "'{name}' is not a field"),
        ("-o {stem.png a.png", "not a field"),
        ("-o a}.png a.png", "not a field"),
        ("-o out/ a.png", "names no file"),
        ("-o {size}.png a.png", "needs a --resize"),
        ("-o {stem}.xyz a.png", "unknown extension"),
        ("a.png b.xyz", "unknown extension"),
        ("-r 4x,8x -t out a.png", "list of sizes"),
        ("-r 4x,8x a.png b.png", "list of sizes"),
        ("-r 4x,8x -o {stem}x.png a.png", "list of sizes"),
        ("--depth 16 a.png b.jpg", "--depth"),
        ("--channels rgba -F jpeg -t out a.png", "--channels"),
        ("--channels rgb -o {stem}.pgm a.png", "--channels"),
        ("--stream -o {w}.png a.png", "{n}"),
        ("-t out -", "standard input"),
        ("-o {stem}.png - -", "standard input"),
        ("-t out -T absent", "No such file"),
    ],
)
def test_usage_errors_write_nothing(gpufilter, tmp_path, arguments, words):
    save(tmp_path / "a.png")
    assert words in gpufilter(*arguments.split(), status=2).stderr
    assert os.listdir(tmp_path) == ["a.png"]


def test_a_format_that_depends_on_the_file_fails_that_file(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "a.jpg", "b.png")
    assert "a.jpg: --depth" in gpufilter("--depth", "16", "-t", "out", *inputs, status=1).stderr
    assert names(tmp_path / "out") == ["b.png"]


def test_a_name_that_is_too_long_fails_its_file(gpufilter, tmp_path):
    inputs = save_all(tmp_path, "x" * 200 + ".png", "b.png")
    for repeats in (2, 30):
        done = gpufilter("-o", "out/" + "{stem}" * repeats + ".png", *inputs, status=1)
        assert "too long" in done.stderr
    assert names(tmp_path / "out") == ["b" * 2 + ".png", "b" * 30 + ".png"]


def test_a_walk_is_in_byte_order_and_follows_no_link_to_a_folder(gpufilter, tmp_path):
    found = ["B.JPG", "a-b.png", "a.png", "a/x.png", "dir.png/y.png", "link.png", "é.png"]
    save_all(tmp_path / "in", *(name for name in found if name != "link.png"))
    save(tmp_path / "elsewhere/z.png")
    (tmp_path / "in/link.png").symlink_to("../elsewhere/z.png")
    (tmp_path / "in/folder.png").symlink_to("../elsewhere")
    (tmp_path / "in/loop").symlink_to(".")
    (tmp_path / "in/notes.txt").write_text("words")
    (tmp_path / "in/array.npy").write_text("never read")
    os.mkfifo(tmp_path / "in/fifo.png")
    assert planned(gpufilter, "-R", "-t", "out", "in") == [(f"in/{n}", f"out/{n}") for n in found]
    gpufilter("-R", "-t", "out", "in")
    assert names(tmp_path / "out") == found


@pytest.mark.parametrize(
    ("destination", "outputs"),
    [
        ("-t in/out", ["out/a.png", "out/sub/b.png"]),
        ("-o in/out/{stem}.png", ["out/a.png", "out/b.png"]),
        ("-o {dir}/small/{stem}.png", ["small/a.png", "sub/small/b.png"]),
    ],
)
def test_a_walk_stays_out_of_the_output_folder(gpufilter, tmp_path, destination, outputs):
    inputs = save_all(tmp_path / "in", "a.png", "sub/b.png")
    for _ in range(2):
        gpufilter("-R", *destination.split(), "in")
    assert names(tmp_path / "in") == sorted(inputs + outputs)


def test_a_folder_needs_recursive(gpufilter, tmp_path):
    save_all(tmp_path, "in/a.png", "b.png")
    assert "in: is a folder" in gpufilter("-t", "out", "in", "b.png", status=1).stderr
    assert names(tmp_path / "out") == ["b.png"]


def test_lists_add_to_the_operands(gpufilter, tmp_path):
    save_all(tmp_path, "a.png", "b c.png", "d.png", "e\nf.png")
    (tmp_path / "list").write_text("b c.png\n\nd.png")
    gpufilter("-t", "out", "-T", "list", "a.png")
    assert names(tmp_path / "out") == ["a.png", "b c.png", "d.png"]
    gpufilter("-t", "null", "-0", "-T", "-", stdin=b"e\nf.png\0a.png\0")
    assert names(tmp_path / "null") == ["a.png", "e\nf.png"]
    assert "--null" in gpufilter("-t", "x", "-T", "-", stdin=b"a.png\0d.png\0", status=2).stderr
    assert gpufilter("-t", "x", "-T", "-").stderr == ""


def test_shards_follow_the_checksum_and_add_up_to_a_plain_run(gpufilter, tmp_path):
    below = save_all(tmp_path / "in", *(f"{n % 3}/{n}.png" for n in range(20)))
    loose = save_all(tmp_path, *(f"loose/x{n}.png" for n in range(8)))
    keys = {f"in/{name}": name for name in below} | {name: name[6:] for name in loose}
    gpufilter("-R", "-t", "plain", "in", *loose)
    for shard in range(3):
        arguments = ["--shard", f"{shard}/3", "-R", "-t", "parts", *loose[::-1], "in"]
        expected = {name for name, key in keys.items() if zlib.crc32(key.encode()) % 3 == shard}
        assert {name for name, _ in planned(gpufilter, *arguments)} == expected
        gpufilter(*arguments)
    assert contents(tmp_path / "parts") == contents(tmp_path / "plain")


def test_the_shop_example(each_device, tmp_path):
    save_all(tmp_path / "shop", "hat.png", "shoe.jpg")
    shell(
        each_device,
        "gpufilter -r 1200x1200,300x300 -m pad -s 0.7 -o 'web/{stem}-{size}.jpg' shop/*",
    )
    sizes = {path.name: Image.open(path).size for path in (tmp_path / "web").iterdir()}
    assert sizes == {f"{s}-{n}x{n}.jpg": (n, n) for s in ("hat", "shoe") for n in (1200, 300)}


def test_the_training_example(each_device, tmp_path):
    source = save(tmp_path / "train/cat/1.jpg", 400, 300)
    (tmp_path / "out/dog").mkdir(parents=True)
    (tmp_path / "out/dog/2.png").write_text("kept")
    save(tmp_path / "train/dog/2.jpg")
    shell(
        each_device,
        "gpufilter --compat torchvision -r 256x256 -m outside -c 224x224 -F png -Rn -t out train",
    )
    expected = Image.open(source).resize((341, 256), Image.BILINEAR).crop((58, 16, 282, 240))
    assert Image.open(tmp_path / "out/cat/1.png").tobytes() == expected.tobytes()
    assert (tmp_path / "out/dog/2.png").read_text() == "kept"


def test_the_find_example(gpufilter, tmp_path):
    inputs = save_all(tmp_path / "photos", "a.jpg", "trip/day 1/b.jpg")
    shell(
        gpufilter,
        "cd photos; find . -name '*.jpg' -print0 |"
        " gpufilter -0 -T - -r 640x -o '../small/{dir}/{stem}.jpg'",
    )
    assert names(tmp_path / "small") == inputs
    assert Image.open(tmp_path / "small/a.jpg").size == (640, 427)
