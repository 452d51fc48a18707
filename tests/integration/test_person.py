"""person on drawn people, on a user's own training set, and on a sample of the real clips."""

import shutil
from pathlib import Path

import accuracy
import numpy as np
import pandas as pd
import pytest
from media import ffmpeg, frames_of
from PIL import Image
from support import run_ok

PERSON = "person_sequential"
FIRST_FRAME = ["slate", "amber", "unknown", "jet"]  # from left to right


@pytest.fixture
def photos():
    return Path(shutil.copytree(accuracy.prepared("person", "drawn"), "photos"))


def names(**param):
    run_ok(PERSON, items=1, output="faces.csv", param=param)
    return list(pd.read_csv("faces.csv")["name"])


def test_it_writes_the_video_and_the_table():
    row = run_ok(PERSON, items=2, output="out.mkv", in_memory=True)
    table = pd.read_csv("out.csv")
    assert row["output"].endswith("out.mkv")
    assert list(table) == ["frame", "x", "y", "width", "height", "name", "distance"]
    assert table.groupby("frame")["name"].agg(set).to_dict() == {
        0: set(FIRST_FRAME),
        1: {"jet", "slate", "unknown"},
    }
    video = frames_of("out.mkv")
    for face in table.itertuples():
        colour = [0, 94, 213] if face.name == "unknown" else [178, 114, 0]
        assert video[face.frame, face.y, face.x + face.width // 2].tolist() == colour


def test_a_training_set_as_users_have_it(cli, photos):
    (photos / "amber").rename(photos / 'Zoë "Z", Jr')
    (photos / "slate/110.jpg").rename(photos / "slate/IMG_1.JPG")
    (photos / "slate/140.jpg").unlink()
    tight = Image.open(photos / "jet/140.jpg").crop((20, 20, 140, 140)).convert("L")
    shutil.rmtree(photos / "jet")
    (photos / "jet/2019").mkdir(parents=True)
    tight.resize((1200, 1200)).save(photos / "jet/2019/large.png")
    (photos / "nobody").mkdir()
    Image.new("RGB", (90, 90), "teal").save(photos / "nobody/wall.png")
    (photos / "slate/.DS_Store").write_text("x")
    (photos / "slate/notes.txt").write_text("x")
    shutil.copy(photos / "slate/IMG_1.JPG", photos / "loose.jpg")

    result = cli(f"exec -bench {PERSON} -items 1 -param train=photos -output faces.csv -json")
    (row,) = result.rows
    assert set(pd.read_csv("faces.csv")["name"]) == {"slate", 'Zoë "Z", Jr', "unknown", "jet"}
    assert (row["skipped_files"], row["params"]) == (4, f"train={photos.absolute()}")
    assert "nobody is given their names: nobody." in result.err
    log = Path(row["run_dir"], "log.txt").read_text()
    for line in (
        "loose.jpg: not in a person's",
        "wall.png: no face",
        "Store: hidden",
        "notes.txt: not an image",
    ):
        assert line in log


def test_whoever_is_not_trained_on_is_unknown(photos):
    shutil.rmtree(photos / "slate")
    assert sorted(names(train=photos)) == ["amber", "jet", "unknown", "unknown"]


@pytest.mark.usefixtures("mirror")
def test_a_stranger_is_unknown_to_a_set_of_one_person():
    Path("one").mkdir()
    Path("one/A").symlink_to(accuracy.prepared("person", "signers") / "A")
    for clip, name in (("brother", "A"), ("milk", "unknown")):
        ffmpeg(
            "-i",
            accuracy.downloaded("signing") / f"{clip}.mkv",
            "-frames:v",
            2,
            "-c:v",
            "ffv1",
            "two.mkv",
        )
        assert list(accuracy.signers_faces(Path("two.mkv"), train="one")[0]) == [name] * 2


def test_the_parameters_take_effect():
    assert "unknown" not in names(threshold=1000, ratio=1)
    assert set(names(ratio=0.1)) == {"unknown"}
    assert len(names(max_face=0.01, min_face=0)) == 0
    assert len(names(neighbours=1000)) == 0
    classic = {"scale": 1.01, "neighbours": 40, "min_face": 0.06, "max_face": 0.18}
    run_ok(
        PERSON,
        items=1,
        output="faces.csv",
        param=classic | {"cascade": "haarcascade_frontalface_default.xml"},
    )
    widths = pd.read_csv("faces.csv")["width"]
    assert len(widths) > 0
    assert widths.between(0.06 * 480, 0.18 * 480).all()


@pytest.mark.parametrize(
    ("param", "words"),
    [
        ("train=empty", ("empty has no photo of a face", "subfolder")),
        ("train=junk", ("junk has no photo", "a.jpg (not an image")),
        ("train=missing", ("no such folder", "signers")),
        ("train=junk/ann/a.jpg", ("must be a folder",)),
        ("cascade=junk/ann/a.jpg", ("a.jpg is not a cascade",)),
        ("cascade=haarcascade_frontalface_alt3.xml", ("Did you mean haarcascade_frontalface_alt",)),
        ("max_face=0.01", ("min_face=0.08 is above max_face",)),
    ],
)
def test_bad_settings_are_refused(cli, param, words):
    Path("empty").mkdir()
    Path("junk/ann").mkdir(parents=True)
    Path("junk/ann/a.jpg").write_text("not a photo")
    cli(f"exec -bench {PERSON} -param {param}").refused(*words)


@pytest.mark.usefixtures("mirror")
def test_the_signers_are_found_and_named_in_a_sample_of_their_other_clips():
    """The first and the last frame but five of each. scripts/measure/accuracy.py takes all."""
    folder, signers, frames = accuracy.downloaded("signing"), [], []
    for signer, clips in accuracy.CLIPS.items():
        for clip in clips[1:]:
            pixels = ffmpeg(
                "-i", folder / f"{clip}.mkv", "-f", "rawvideo", "-pix_fmt", "bgr24", "-"
            )
            frames += list(np.frombuffer(pixels, np.uint8).reshape(-1, 480, 640, 3)[[0, -6]])
            signers += [signer] * 2
    Path("sample.raw").write_bytes(b"".join(map(bytes, frames)))
    ffmpeg(
        "-f",
        "rawvideo",
        "-s",
        "640x480",
        "-pix_fmt",
        "bgr24",
        "-i",
        "sample.raw",
        "-c:v",
        "ffv1",
        "sample.mkv",
    )
    named, _, count = accuracy.signers_faces(Path("sample.mkv"))
    # So few frames cannot tell 95% from 90%. They do tell a working recogniser from a broken one.
    assert len(named) >= 0.8 * count == 24
    assert all(name in (signers[frame], "unknown") for frame, name in named.items())
    assert (named != "unknown").mean() >= 0.8
