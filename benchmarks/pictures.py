"""Draws the pictures of docs/applications.md from each application's output on its `test` input."""

import subprocess
import tempfile
from pathlib import Path

from accuracy import prepared, table
from figures import row
from PIL import Image, ImageDraw, ImageFont

DOCS = Path(__file__).resolve().parents[1] / "docs"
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


if __name__ == "__main__":
    for name, picture in (
        ("lane", first_frame("lane")),
        ("person", first_frame("person")),
        ("ferret", rankings()),
    ):
        picture.quantize(256, Image.Quantize.FASTOCTREE).save(DOCS / f"{name}.png", optimize=True)
