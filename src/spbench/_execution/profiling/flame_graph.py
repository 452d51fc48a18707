"""Draws folded stacks as an SVG file that needs no script, font or other file."""

import colorsys
import re
import zlib
from collections import Counter
from collections.abc import Iterator, Sequence
from typing import NamedTuple
from xml.etree import ElementTree

from spbench._execution.profiling.stacks import IN_KERNEL, Stacks

_WIDTH, _MARGIN, _ROW = 1200, 10, 17
_CHARACTER_WIDTH = 7  # A monospaced font of 11 pixels is at most this wide.
_NARROWEST = 0.5
# Each kind of frame has a hue, and the words of the legend.
_OWN, _RUNTIME, _KERNEL = (
    (28, "application and libraries"),
    (205, "spbench and C++"),
    (110, "kernel"),
)
_RUNTIME_NAME = re.compile(r"spb::(?!apps::)|std::|\[libstdc|(all|start_thread)$")
_NOT_IN_XML = re.compile("[\x00-\x1f\ud800-\udfff\ufffe\uffff]")
_BRACKETED = re.compile(r"(?<!operator)(?<!operator<)<[^<>]*>|(?<!operator)\([^()]*\)")


class _Box(NamedTuple):
    name: str
    depth: int
    start: int  # This many samples lie to the left of the box.
    samples: int


def _boxes(stacks: Stacks) -> Iterator[_Box]:
    """In sorted order, the stacks that share their outer frames are neighbours."""
    starts: dict[tuple[str, ...], int] = {}
    samples: Counter[tuple[str, ...]] = Counter()
    position = 0
    for stack, count in sorted(stacks.items()):
        for depth in range(len(stack) + 1):
            starts.setdefault(stack[:depth], position)
            samples[stack[:depth]] += count
        position += count
    for path, start in starts.items():
        yield _Box(path[-1] if path else "all", len(path), start, samples[path])


def short_name(name: str) -> str:
    """The name without its template arguments, its parameters and any anonymous namespace."""
    name = name.removesuffix(IN_KERNEL).replace("(anonymous namespace)::", "")
    while (shorter := _BRACKETED.sub("", name)) != name:
        name = shorter
    return name


def _label(name: str, width: float) -> str:
    """Where the name does not fit, its outer scopes go first."""
    room, label = int((width - 4) / _CHARACTER_WIDTH), short_name(name)
    while len(label) > room and "::" in label:
        label = label.partition("::")[2]
    if len(label) <= room:
        return label
    return label[: room - 1] + "…" if room >= 3 else ""


def _colour(name: str) -> str:
    is_runtime = _RUNTIME_NAME.match(name)
    hue, _ = _KERNEL if name.endswith(IN_KERNEL) else _RUNTIME if is_runtime else _OWN
    shade = zlib.crc32(name.encode(errors="replace"))  # Neighbours can then be told apart.
    return _rgb(hue + shade % 17 - 8, 70 + (shade >> 8) % 12)


def _rgb(hue: int, lightness_percent: int) -> str:
    parts = colorsys.hls_to_rgb(hue / 360, lightness_percent / 100, 0.7)
    return "#" + "".join(f"{round(255 * each):02x}" for each in parts)


def _add(
    parent: ElementTree.Element, tag: str, text: str = "", **attributes: float | str
) -> ElementTree.Element:
    values = {
        key.replace("_", "-"): x if isinstance(x, str) else f"{round(x, 2):g}"
        for key, x in attributes.items()
    }
    element = ElementTree.SubElement(parent, tag, values)
    element.text = _NOT_IN_XML.sub("\ufffd", text)
    return element


def draw(stacks: Stacks, title: str, notes: Sequence[str]) -> bytes:
    """A box is as wide as its share of the samples, and stands on the box of its caller."""
    total = stacks.total()
    scale = (_WIDTH - 2 * _MARGIN) / total
    boxes = [each for each in _boxes(stacks) if each.samples * scale >= _NARROWEST]
    legend_y = _ROW * (len(notes) + 2) + _MARGIN
    height = legend_y + _ROW * (max(each.depth for each in boxes) + 2) + _MARGIN
    size = {"width": str(_WIDTH), "height": str(height), "viewBox": f"0 0 {_WIDTH} {height}"}
    font = {"font-family": "DejaVu Sans Mono, monospace", "font-size": "11"}
    svg = ElementTree.Element("svg", {"xmlns": "http://www.w3.org/2000/svg"} | size | font)
    _add(svg, "rect", width=_WIDTH, height=height, fill="white")
    _add(svg, "text", title, x=_MARGIN, y=_MARGIN + _ROW - 4, font_size=15, font_weight="bold")
    for line, note in enumerate(notes, 2):
        _add(svg, "text", note, x=_MARGIN, y=_MARGIN + _ROW * line)
    for place, (hue, words) in enumerate((_OWN, _RUNTIME, _KERNEL)):
        left = _MARGIN + 220 * place
        _add(svg, "rect", x=left, y=legend_y - 10, width=12, height=12, fill=_rgb(hue, 75))
        _add(svg, "text", words, x=left + 17, y=legend_y)
    for box in boxes:
        x, y = _MARGIN + box.start * scale, height - _MARGIN - _ROW * (box.depth + 1)
        width, group = box.samples * scale, _add(svg, "g")
        share = f"{box.samples:,} of {total:,} samples, {box.samples / total:.1%}"
        _add(group, "title", f"{box.name.removesuffix(IN_KERNEL)} ({share})")
        outline = {"stroke": "white", "stroke_width": "0.4"}
        _add(group, "rect", x=x, y=y, width=width, height=_ROW, fill=_colour(box.name), **outline)
        if label := _label(box.name, width):
            _add(group, "text", label, x=x + 3, y=y + 12)
    return bytes(ElementTree.tostring(svg, encoding="utf-8", xml_declaration=True))
