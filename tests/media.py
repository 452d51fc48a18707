"""Making and reading videos with FFmpeg's own program, apart from OpenCV and from spbench."""

import json
import subprocess
from pathlib import Path

import numpy as np


def ffmpeg(*words):
    command = ["ffmpeg", "-v", "error", "-nostdin", "-y", *map(str, words)]
    return subprocess.run(command, capture_output=True, check=True).stdout


def film(name, source="testsrc", size="160x120", frames=10, codec="ffv1", pixels="bgr0"):
    described = f"{source}{':' if '=' in source else '='}size={size}:rate=25,format={pixels}"
    ffmpeg("-f", "lavfi", "-i", described, "-frames:v", frames, "-c:v", codec, name)
    return Path(name)


def probe(path):
    command = ["ffprobe", "-v", "quiet", "-count_frames", "-show_streams", "-of", "json", path]
    return json.loads(subprocess.run(command, capture_output=True, check=True).stdout)["streams"][0]


def frames_of(path):
    """As BGR."""
    stream = probe(path)
    pixels = ffmpeg("-i", path, "-f", "rawvideo", "-pix_fmt", "bgr24", "-")
    return np.frombuffer(pixels, np.uint8).reshape(-1, stream["height"], stream["width"], 3)
