"""Measures how right lane, person and ferret are:

    .venv/bin/python scripts/measure/accuracy.py [NAME ...]

It needs ffmpeg and the real inputs, takes about eight minutes, and exits with 1 on a miss. The
tests use its judges on samples.
"""

import subprocess
import sys
import tempfile
from collections.abc import Iterator
from pathlib import Path

import numpy as np
import pandas as pd
from figures import Figure, report, row
from numpy.typing import NDArray

from spbench._catalog.inputs import input_class, prepare_input
from spbench._inputs.download import fetch
from spbench._inputs.manifest import manifest
from spbench._inputs.prepare import inputs_lock
from spbench._model.observer import Observer
from spbench._util.hardware import usable_cores

# Model-labelled, from their clothing. Each one's first clip is trained on.
CLIPS = {
    "A": ["again", "brother", "help", "no", "student", "yes"],
    "B": ["bird", "milk", "please", "sorry", "thanks"],
    "C": ["book", "learn", "school", "walk"],
    "D": ["eat", "night", "sister"],
    "E": ["hungry", "want"],
}
HIGHWAY_FRAMES = 221


def downloaded(name: str) -> Path:
    with inputs_lock(Observer()):
        return fetch(manifest()[name], Observer())


def prepared(app: str, name: str) -> Path:
    path = prepare_input(input_class(app, name), Observer())
    assert path
    return path


def table(
    app: str, given: object, items: int | None = None, **param: object
) -> tuple[pd.DataFrame, int]:
    """What the application writes for an input, and how many items that had."""
    with tempfile.TemporaryDirectory() as folder:
        output = Path(folder, "table.csv")
        options = {"input": given, "output": output, "param": param, "nthreads": usable_cores()}
        done = row(f"{app}_threads_farm", items=items, **options)
        return pd.read_csv(output), done["items"]


def grey_frames(video: Path, size: tuple[int, int], count: int) -> NDArray[np.uint8]:
    command = ["ffmpeg", "-v", "error", "-i", str(video), "-frames:v", str(count)]
    command += ["-f", "rawvideo", "-pix_fmt", "gray", "-"]
    pixels = subprocess.run(command, capture_output=True, check=True).stdout
    return np.frombuffer(pixels, np.uint8).reshape(-1, size[1], size[0])


def off_the_line(
    lines: pd.DataFrame, slope: "pd.Series[float]", x0: "pd.Series[float]"
) -> "pd.Series[float]":
    """How far each one's farther end is from x = x0 + slope * y."""
    ends = [(lines[f"x{n}"] - x0 - slope * lines[f"y{n}"]).abs() for n in "12"]
    return pd.concat(ends, axis=1).max(axis=1) / (1 + slope**2) ** 0.5


def drawn_errors_px(name: str) -> "pd.Series[float]":
    """For each border of a generated road. One that was not found is infinitely far."""
    key = ["frame", "kind"]
    drawn = pd.read_csv(prepared("lane", name).with_name("answers.csv"), index_col=key)
    found = table("lane", name)[0].query("kind != 'segment'").set_index(key).reindex(drawn.index)
    slope = (drawn["x2"] - drawn["x1"]) / (drawn["y2"] - drawn["y1"])
    return off_the_line(found, slope, drawn["x1"] - slope * drawn["y1"]).fillna(np.inf)


def painted_borders(frames: NDArray[np.uint8]) -> pd.DataFrame:
    """The highway's borders by other means than edges: lines through the white pixels of a corridor
    on each side. Two frames before and after fill the gaps between dashes."""
    _, height, width = frames.shape
    y, x = np.mgrid[:height, :width]
    across = (x / width - 0.5) / np.maximum(y / height - 0.565, 1e-6)  # from the vanishing point
    near = y > 0.66 * height
    corridors = {
        "left": near & (abs(across + 0.77) < 0.3),
        "right": near & (abs(across - 0.88) < 0.3),
    }
    rows = []
    for frame in range(len(frames)):
        white = frames[max(frame - 2, 0) : frame + 3].max(axis=0) > 200
        for kind, corridor in corridors.items():
            rows.append((frame, kind, *np.polyfit(y[white & corridor], x[white & corridor], 1)))
    return pd.DataFrame(rows, columns=["frame", "kind", "slope", "x0"]).set_index(["frame", "kind"])


def both_borders_share(video: Path, size: tuple[int, int], **param: object) -> float:
    """The highway's frames whose two borders are within 8 pixels (at 360p) of the paint."""
    painted = painted_borders(grey_frames(video, size, HIGHWAY_FRAMES))
    found = table("lane", video, HIGHWAY_FRAMES, **param)[0].query("kind != 'segment'")
    found = found.set_index(["frame", "kind"]).reindex(painted.index)
    close = off_the_line(found, painted["slope"], painted["x0"]) <= 8 * size[1] / 360
    return float(close.groupby("frame").all().mean())


def signers_faces(video: Path, **param: object) -> tuple["pd.Series[str]", pd.DataFrame, int]:
    """The name that each frame's signer got, the other boxes, and the number of frames.

    Every signer's head is in the same part of the 640x480 frame. A box elsewhere, such as on the
    print of A's top, does not count as the face.
    """
    boxes, frames = table("person", video, None, **param)
    is_head = boxes["x"].between(192, 384) & (boxes["y"] < 144) & boxes["width"].between(51, 109)
    heads = boxes[is_head].drop_duplicates("frame")
    return heads.set_index("frame")["name"], boxes.drop(heads.index), frames


def same_class_share(results: pd.DataFrame) -> float:
    """A photo's coarse class is the second folder of its name, as in Fruit/Apple/."""
    first = results[results["rank"] == 1]
    query, photo = (first[column].str.split("/").str[1] for column in ("query", "photo"))
    return float((query == photo).mean())


def kept_share(hashed: pd.DataFrame, exhaustive: pd.DataFrame) -> float:
    return len(exhaustive.merge(hashed, on=["query", "photo"])) / len(exhaustive)


def lane() -> Iterator[Figure]:
    for name in ("test", "test-HQ"):
        errors = drawn_errors_px(name)
        measured = f"{errors.mean():.1f} pixels on average, and {errors.max():.1f} at worst"
        yield Figure(f"Borders of {name}", measured, "within 4", errors.max() <= 4)
    original = downloaded("highway") / "solidWhiteRight.mp4"
    videos = {
        (960, 540): original,
        (640, 360): prepared("lane", "small"),
        (1280, 720): prepared("lane", "small-HQ"),
    }
    for size, video in videos.items():
        share, classic = (
            both_borders_share(video, size, **each) for each in ({}, {"min_length": 60})
        )
        measured = f"{share:.1%} of frames ({classic:.1%} with min_length=60)"
        yield Figure(f"Both borders at {size[1]}p", measured, "90% or more", share >= 0.9)


def person() -> Iterator[Figure]:
    folder, trained = downloaded("signing"), prepared("person", "signers")
    frames = found = right = others = others_named = unknown = 0
    for signer, clips in CLIPS.items():
        with tempfile.TemporaryDirectory() as without:
            for other in CLIPS.keys() - {signer}:
                Path(without, other).symlink_to(trained / other)
            for clip in clips[1:]:
                names, rest, count = signers_faces(folder / f"{clip}.mkv")
                frames, found, right = (
                    frames + count,
                    found + len(names),
                    right + (names == signer).sum(),
                )
                others, others_named = (
                    others + len(rest),
                    others_named + (rest["name"] != "unknown").sum(),
                )
                unknown += (
                    signers_faces(folder / f"{clip}.mkv", train=without)[0] == "unknown"
                ).sum()
    yield Figure(
        "Faces found", f"{found / frames:.1%} ({found} of {frames})", "90%", found >= 0.9 * frames
    )
    yield Figure("Named rightly", f"{right / found:.1%} ({right})", "95%", right >= 0.95 * found)
    yield Figure("Unknown, when left out of the training", f"{unknown / found:.1%} ({unknown})")
    yield Figure("Other boxes", f"{others}, of which {others_named} got a name")


def ferret() -> Iterator[Figure]:
    own, photos = table("ferret", prepared("ferret", "groceries"))
    first = own[own["rank"] == 1]
    selves = int((first["query"] == first["photo"]).sum())
    yield Figure(
        "A corpus photo ranks itself first", f"{selves} of {photos}", "all", selves == photos
    )
    val = downloaded("groceries") / "val"
    hashed, exhaustive = (table("ferret", val, exhaustive=each)[0] for each in (False, True))
    share, kept = same_class_share(hashed), kept_share(hashed, exhaustive)
    measured = f"{share:.1%} ({same_class_share(exhaustive):.1%} if exhaustive)"
    yield Figure("Top result of the same coarse class", measured, "35% or more", share >= 0.35)
    yield Figure("Exhaustive top 10 kept by LSH", f"{kept:.1%}", "80% or more", kept >= 0.8)


if __name__ == "__main__":
    sys.exit(report(lane, person, ferret))
