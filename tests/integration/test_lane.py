"""lane against lines that were drawn, and against the highway's paint."""

import accuracy
import pandas as pd
import pytest
from media import frames_of
from PIL import Image, ImageDraw
from support import run_ok


@pytest.mark.parametrize("scale", [0.5, 1, 3])
def test_it_finds_and_draws_the_lines_of_a_plain_road(scale):
    def at(*numbers):
        return [round(each * scale) for each in numbers]

    drawn = {"left": at(110, 359, 300, 223), "right": at(560, 359, 335, 223)}
    road = Image.new("RGB", at(640, 360), "#404040")
    for ends in (*drawn.values(), at(200, 300, 450, 300)):  # the last is level, and no border
        ImageDraw.Draw(road).line(ends, "white", *at(5))
    road.save("road.png")
    run_ok("lane_sequential", input="road.png", output="lines.csv")
    found = pd.read_csv("lines.csv", index_col="kind").drop(columns="frame")
    for kind, ends in drawn.items():
        assert list(found.loc[kind]) == pytest.approx(ends, abs=3 * max(scale, 1))

    run_ok("lane_sequential", input="road.png", output="road.mkv")
    x1, y1, x2, y2 = found.loc["left"]
    near = frames_of("road.mkv")[0, (y1 + y2) // 2, (x1 + x2) // 2 - 1 :][:3]
    assert [255, 140, 0] in near.tolist()


def test_a_side_with_no_line_has_no_border():
    road = Image.new("RGB", (640, 360), "#404040")
    ImageDraw.Draw(road).line((560, 359, 335, 223), "white", 5)
    road.save("road.png")
    run_ok("lane_sequential", input="road.png", output="lines.csv")
    assert set(pd.read_csv("lines.csv")["kind"]) == {"right", "segment"}


def test_the_borders_of_the_generated_road_are_within_two_pixels():
    errors = accuracy.drawn_errors_px("test")
    assert len(errors) == 2 * 75
    assert errors.max() < 2


@pytest.mark.usefixtures("mirror")
def test_both_borders_of_the_highway_are_found():
    video = accuracy.prepared("lane", "small")
    assert accuracy.both_borders_share(video, (640, 360)) >= 0.9
