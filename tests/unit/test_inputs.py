"""Input classes that need no download and no video."""

import bz2
import hashlib
from pathlib import Path

import pytest

from spbench._catalog.inputs import input_class
from spbench._catalog.registry import registry


@pytest.fixture
def own_cache(monkeypatch):
    monkeypatch.setenv("SPBENCH_CACHE", "cache")


def input_classes(app):
    return [input_class(app, name) for name in registry().applications[app].inputs]


def test_the_classes_have_the_classic_lengths():
    def seconds(app, rate):
        return {each.name: each.recipe.frames / rate for each in input_classes(app)}

    names = ("test", "small", "medium", "large", "huge")
    assert seconds("person", 30) == dict(zip(names, (0.3, 1, 3, 15, 30), strict=True))
    lengths = dict(zip(names, (3, 15, 30, 60, 120), strict=True))
    assert seconds("lane", 25) == lengths | {f"{name}-HQ": lengths[name] for name in names}
    for each in input_classes("lane"):
        assert each.recipe.size == ((1280, 720) if "HQ" in each.name else (640, 360))


@pytest.mark.usefixtures("own_cache")
def test_a_mirror_that_lacks_the_file_is_named(cli, monkeypatch):
    monkeypatch.setenv("SPBENCH_INPUT_MIRROR", "/nowhere")
    cli("exec -bench bzip2_sequential -input small").refused("/nowhere/piskvorky", "No such file")


@pytest.mark.usefixtures("own_cache")
def test_the_test_class_is_the_same_everywhere(cli):
    (row,) = cli("download-inputs -app bzip2 -class test -json").rows
    assert hashlib.sha256(Path(row["path"]).read_bytes()).hexdigest()[:16] == "431ef27f5f91183b"


@pytest.mark.usefixtures("own_cache")
def test_list_inputs_says_that_classes_repeat_the_dump(cli):
    shown = cli("list-inputs -app bzip2").out
    assert "repeated 32 times" in shown
    assert "CC BY-SA" in shown
    assert [row["ready"] for row in cli("list-inputs -app bzip2 -json").rows] == [False] * 5


@pytest.mark.usefixtures("own_cache")
def test_the_suffix_d_names_the_compressed_class(cli):
    plain, packed = (
        cli(f"download-inputs -app bzip2 -class {name} -json").rows for name in ("test", "test_d")
    )
    assert [(row["app"], row["input"]) for row in packed] == [("bzip2", "test")]
    text = Path(plain[0]["path"]).read_bytes()
    assert bz2.decompress(Path(packed[0]["path"]).read_bytes()) == text
    cli("download-inputs -class tiny_d").refused("no such class")
