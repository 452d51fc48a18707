"""Draws the pictures of the manual, from runs that it makes."""

import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any
from unittest.mock import patch

from accuracy import prepared, table
from figures import row
from PIL import Image, ImageDraw, ImageFont

import spbench

DOCS = Path(__file__).resolve().parents[2] / "docs/images"
TILE, GAP, CAPTION = 96, 8, 18


def first_frame(app: str) -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        row(f"{app}_sequential", items=1, output=f"{folder}/out.mkv")
        subprocess.run(
            ["ffmpeg", "-v", "error", "-i", "out.mkv", "out.png"], cwd=folder, check=True
        )
        return Image.open(f"{folder}/out.png").convert("RGB")


def rankings(queries: int = 3, ranks: int = 5) -> Image.Image:
    results = table("ferret", "test", queries, top_k=ranks)[0].sort_values(["query", "rank"])
    sheet = Image.new(
        "RGB",
        ((ranks + 1) * (TILE + GAP) + 3 * GAP, queries * (TILE + CAPTION + GAP) + GAP),
        "white",
    )

    def show(photo: Path, caption: str, column: int, line: int) -> None:
        x, y = (
            GAP + column * (TILE + GAP) + 2 * GAP * bool(column),
            GAP + line * (TILE + CAPTION + GAP),
        )
        sheet.paste(Image.open(photo).resize((TILE, TILE)), (x, y))
        ImageDraw.Draw(sheet).text((x, y + TILE + 2), caption, "black", ImageFont.load_default(13))

    for line, (query, found) in enumerate(results.groupby("query")):
        show(prepared("ferret", "test") / str(query), "query", 0, line)
        for rank, photo, distance in found[["rank", "photo", "distance"]].to_numpy():
            show(prepared("ferret", "collages") / photo, f"{rank}: {distance:.3f}", rank, line)
    return sheet


def plots() -> Image.Image:
    farms, work = "synthetic_t*_farm", {"work_us": 500}
    poisson: dict[str, Any] = {"bench": farms, "arrival": "poisson", "duration": 1}
    sweeps: dict[str, dict[str, Any]] = {
        "trace": {
            "bench": farms,
            "param": work,
            "freq_pattern": "wave,2,10%,110%",
            "duration": 4,
            "monitor": 100,
        },
        "speedup": {
            "bench": [farms, "synthetic_sequential"],
            "param": work,
            "nthreads": "1:4",
            "repeat": 5,
        },
        "tradeoff": poisson | {"param": work, "frequency": [400, 1000, 1400, 1700, 2200]},
        "heatmap": {
            "bench": "synthetic_threads_farm",
            "param": {"work_us": 2},
            "duration": 0.3,
            "queue": [1, 4, 16, 64],
            "batch_size": [1, 4, 16, 64],
        },
        "spectrum": poisson | {"param": {"work_us": 50}, "frequency": 1e4},
        "operators": {"bench": "lane_sequential", "latency_monitor": True, "repeat": 5},
    }
    panels = {"trace": "throughput,response_mean_ms", "spectrum": "response"}
    pictures = []
    with tempfile.TemporaryDirectory() as folder:
        for kind, options in sweeps.items():
            runs, file = spbench.run(**options, results=folder), Path(folder, f"{kind}.png")
            spbench.plot(
                runs, kind, metric=panels.get(kind), size=(4.2, 3.8), title=kind, output=file
            )
            pictures.append(Image.open(file).convert("RGB").reduce(2))
    width, height = pictures[0].size
    sheet = Image.new("RGB", (3 * width, 2 * height), "white")
    for place, picture in enumerate(pictures):
        sheet.paste(picture, (place % 3 * width, place // 3 * height))
    return sheet


def explain() -> Image.Image:
    with tempfile.TemporaryDirectory() as folder:
        spbench.explain(
            "synthetic_threads_pipe-farm",
            param={"stages": 2, "sleep_us": "1000,3000", "jitter": 0.8},
            workers="Stage1=1,Stage2=3",
            frequency=750,
            arrival="poisson",
            batch_size=[1, 2, 4],
            duration=3,
            results=folder,
        )
        halves = []
        for kind, chosen in (("breakdown", {}), ("timeline", {"batch_size": 1})):
            file = Path(folder, f"{kind}.png")
            spbench.plot(spbench.load(folder, **chosen), kind, output=file)
            halves.append(Image.open(file).convert("RGB"))
    sheet = Image.new("RGB", (2 * halves[0].width, max(each.height for each in halves)), "white")
    for place, half in enumerate(halves):
        sheet.paste(half, (place * half.width, 0))
    return sheet.resize((sheet.width * 2 // 3, sheet.height * 2 // 3), Image.Resampling.LANCZOS)


def adaptive() -> Image.Image:
    with (
        tempfile.TemporaryDirectory() as folder,
        patch.dict(os.environ, SPBENCH_HOME=str(DOCS.parents[1] / "examples/adaptive")),
    ):
        runs = spbench.run(
            "synthetic_adaptive", freq_pattern="wave,4,1000,9000", duration=8, results=folder
        )
        file = Path(folder, "plot.png")
        spbench.plot(runs, metric="throughput,batch_size,latency_mean_ms", output=file)
        return Image.open(file).convert("RGB").reduce(2)


if __name__ == "__main__":
    every: dict[str, Callable[[], Image.Image]] = {
        "lane": partial(first_frame, "lane"),
        "person": partial(first_frame, "person"),
        "ferret": rankings,
        "plots": plots,
        "explain": explain,
        "adaptive": adaptive,
    }
    for name in sys.argv[1:] or every:
        picture = every[name]().quantize(256, Image.Quantize.FASTOCTREE)
        picture.save(DOCS / f"{name}.png", optimize=True)
