"""The scripts in samples/ that do a whole job."""

import numpy as np
import oracle
from animations import saved
from archives import members_of, tar
from arrays import noise
from batches import contents, pixels, shell
from image_files import scene
from metadata_files import COPYRIGHT, GPS, exif_block, exif_of, need, opened
from program import ROOT


def test_shop(gpufilter, tmp_path):
    need("libwebp")
    (tmp_path / "uploads/shoes").mkdir(parents=True)
    photo = np.pad(scene(2000, 1000) // 2, [(700, 100), (50, 300), (0, 0)], constant_values=255)
    exif = b"Exif\0\0" + exif_block({COPYRIGHT: "the shop", GPS: {2: [1.0, 2.0, 3.0]}})
    (tmp_path / "uploads/shoes/a.jpg").write_bytes(
        oracle.saved(photo, "jpeg", exif=exif, quality=97)
    )
    (tmp_path / "uploads/b.bmp").write_bytes(oracle.saved(photo[::10, ::10, :1], "bmp"))
    (tmp_path / "logo.png").write_bytes(
        oracle.saved(np.full((9, 9, 3), (255, 0, 0), np.uint8), "png")
    )
    shell(gpufilter, f"{ROOT}/samples/shop uploads logo.png site")
    site = contents(tmp_path / "site")
    assert len(site) == 8
    assert all(len(file) <= 200_000 and GPS not in exif_of(file) for file in site.values())
    large = site["shoes/a-1600x1600.webp"]
    assert exif_of(large)[COPYRIGHT] == "the shop"
    assert opened(large).width == 1600
    assert abs(opened(large).height - 1600 * 1160 / 2160) < 8
    red, green, _ = opened(site["b-400x400.jpg"]).getpixel((195, 95))
    assert red > green + 150


def test_training_set(gpufilter, tmp_path):
    need("libarchive")
    (tmp_path / "shards/2020").mkdir(parents=True)
    members = {"a.png": oracle.saved(scene(300, 200, 4), "png"), "a.txt": b"kept"}
    members |= {"b.jpg": oracle.saved(scene(64, 64), "jpeg"), "b.txt": b"a thumbnail"}
    (tmp_path / "shards/2020/0.tar").write_bytes(tar(members))
    shell(gpufilter, f"{ROOT}/samples/training-set shards set")
    made = members_of((tmp_path / "set/2020/0.tar").read_bytes())
    assert list(made) == ["a.jpg", "a.txt"]
    assert oracle.decoded(made["a.jpg"]).shape == (256, 256, 3)


def test_stack_previews(gpufilter, tmp_path):
    need("libtiff")
    ramp = np.tile(np.arange(200, dtype=np.uint16), (100, 1))
    pages = [ramp * gain + 100 for gain in [1, 3, 9]]
    for page in pages:
        page[::5, 2::5][noise(40, 20, 1)[..., 0] > 200] = 65535
    (tmp_path / "cells.tif").write_bytes(saved(pages, "TIFF"))
    shell(gpufilter, f"{ROOT}/samples/stack-previews previews cells.tif")
    for number in [1, 2, 3]:
        preview = pixels(tmp_path / f"previews/cells-{number}.png")
        assert preview.dtype == np.uint8
        assert np.abs(preview - ramp * (255 / 199)).max() < 2
