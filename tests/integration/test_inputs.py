"""Preparing input classes. test_downloads.py has the fetching."""

import bz2
import hashlib
import os
from pathlib import Path

import numpy as np
import pytest
from accuracy import downloaded, prepared
from media import ffmpeg, frames_of, probe

from spbench._catalog.inputs import input_class, prepare_input
from spbench._catalog.registry import registry
from spbench._inputs.manifest import manifest
from spbench._inputs.prepare import is_ready
from spbench._model.observer import Observer


@pytest.fixture
def own_cache(monkeypatch):
    monkeypatch.setenv("SPBENCH_CACHE", "cache")


@pytest.mark.usefixtures("own_cache", "mirror")
def test_a_class_repeats_the_dump():
    medium = input_class("bzip2", "medium")
    text = bz2.decompress(next(downloaded("enwiki").iterdir()).read_bytes())
    assert prepare_input(medium, Observer()).read_bytes() == text * 8
    assert len(text) * 8 == medium.size_bytes
    packed = prepare_input(input_class("bzip2", "small"), Observer(), compressed=True)
    assert bz2.decompress(packed.read_bytes()) == text


@pytest.mark.usefixtures("own_cache")
@pytest.mark.parametrize("app", ["bzip2", "ferret"])
def test_a_class_that_was_changed_is_made_again(app):
    def contents():
        return {
            each: each.read_bytes()
            for each in Path("cache/inputs", app).rglob("[!.]*")
            if each.is_file()
        }

    prepared(app, "test")
    before = contents()
    for change in (Path.unlink, lambda each: each.write_text("x")):
        change(max(before))
        assert not is_ready(input_class(app, "test"))
        prepared(app, "test")
        assert contents() == before


@pytest.mark.usefixtures("mirror")
def test_a_video_class_is_the_real_video_scaled_and_looped():
    video = prepared("lane", "small")
    assert (probe(video)["r_frame_rate"], probe(video)["nb_read_frames"]) == ("25/1", "375")
    ffmpeg(
        "-i",
        downloaded("highway") / "solidWhiteRight.mp4",
        "-s",
        "640x360",
        "-frames:v",
        60,
        "scaled.y4m",
    )
    made, real = frames_of(video), frames_of("scaled.y4m").astype(float)
    for frame in (0, 50, 221, 271):
        assert np.abs(real[::5] - made[frame]).mean(axis=(1, 2, 3)).argmin() == frame % 221 / 5


@pytest.mark.usefixtures("own_cache", "mirror")
def test_a_class_comes_with_its_collection_and_its_credit(cli):
    rows = cli("download-inputs -app ferret -class huge -json").rows
    assert [(row["input"], row["licence"]) for row in rows] == [
        ("huge", "MIT"),
        ("groceries", "MIT"),
    ]
    queries, corpus = (
        [each.read_bytes() for each in Path(row["path"]).rglob("*.jpg")] for row in rows
    )
    assert (len(queries), len(set(queries)), len(set(corpus) - set(queries))) == (3500, 296, 810)


@pytest.mark.usefixtures("own_cache")
def test_without_opencv_the_rest_is_prepared_and_listed(cli):
    bare = os.environ | {"CXXFLAGS": "-nostdinc"}  # so no library is found
    result = cli("download-inputs -class test -json", env=bare)
    videos = {"lane", "person", "videofilter"}
    assert {row["app"] for row in result.rows} == registry().applications.keys() - videos
    assert "Skipping lane, person, videofilter: OpenCV" in result.err
    cli("download-inputs -app lane", env=bare).refused("lane", "OpenCV", "spbench install")
    cli("exec -bench ferret_sequential", env=bare).refused("OpenCV", "spbench install")
    assert cli("list -bench synthetic_sequential -json", env=bare).rows[0]["available"]


@pytest.mark.parametrize("download", manifest().values(), ids=list(manifest()))
def test_the_manifest_describes_the_real_files(mirror, download):
    folder = mirror / download.repository / download.folder
    files = {name: (folder / name).read_bytes() for name in download.files()}
    assert {
        name: hashlib.sha256(data).hexdigest() for name, data in files.items()
    } == download.files()
    assert sum(map(len, files.values())) == download.bytes


def test_the_suffix_d_leaves_the_classes_of_other_applications_as_they_are(cli):
    plain, packed = (
        {row["app"]: row["path"] for row in cli(f"download-inputs -class {name} -json").rows}
        for name in ("test", "test_d")
    )
    assert packed.keys() == plain.keys()
    assert [app for app in plain if packed[app] != plain[app]] == ["bzip2"]
