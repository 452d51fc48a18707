"""Reading and writing video, which lane and person share, against FFmpeg's own program."""

import struct
from pathlib import Path

import numpy as np
import pytest
import xxhash
from media import ffmpeg, film, frames_of, probe
from support import codes, first_warning, run, run_ok

LANE = "lane_sequential"


@pytest.mark.parametrize("in_memory", [False, True])
def test_the_digest_is_that_of_the_pixels_that_were_written(in_memory):
    original = frames_of(film("in%d 1.mkv", size="320x240"))
    row = run_ok(LANE, input="in%d 1.mkv", items=23, batch=4, output="out.mkv", in_memory=in_memory)
    written = frames_of("out.mkv")
    assert row["digest"] == xxhash.xxh64_hexdigest(written.tobytes())
    assert row["bytes_in"] == 23 * 320 * 240 * 3
    assert np.array_equal(written[:, :140], original[np.arange(23) % 10, :140])  # above the road
    assert np.array_equal(written[:10], written[10:20])
    assert sorted(each.name for each in Path().iterdir()) == ["in%d 1.mkv", "out.mkv", "results"]


@pytest.mark.parametrize(("output", "codec"), [("a.AVI", "mjpeg"), ("folder/", "mpeg4")])
def test_the_suffix_chooses_the_format(output, codec):
    ffmpeg("-f", "lavfi", "-i", "testsrc=160x120:rate=30000/1001", "-frames:v", 5, "in.mp4")
    stream = probe(run_ok(LANE, input="in.mp4", output=output)["output"])
    frames, seconds = map(int, stream["r_frame_rate"].split("/"))
    assert (stream["codec_name"], stream["nb_read_frames"]) == (codec, "5")
    assert frames / seconds == pytest.approx(29.97, abs=0.01)


@pytest.mark.parametrize(
    ("size", "pixels", "written"),
    [("1x1", "bgr0", (2, 2)), ("161x121", "gray", (162, 122)), ("3x500", "gray16le", (4, 500))],
)
def test_grey_odd_and_tiny_frames(size, pixels, written):
    film("in.mkv", size=size, pixels=pixels, frames=2)
    for bench, param in ((LANE, {}), ("person_sequential", {"train": "drawn"})):
        row = run_ok(bench, input="in.mkv", output="out/", param=param)
        stream = probe(row["output"])
        assert (row["items"], stream["width"], stream["height"]) == (2, *written)


def test_black_frames_come_out_as_they_went_in():
    film("in.mkv", "color=black", "640x360", frames=3)
    row = run_ok(LANE, input="in.mkv", output="out.csv")
    assert row["digest"] == xxhash.xxh64_hexdigest(bytes(3 * 640 * 360 * 3))
    assert Path("out.csv").read_text() == "frame,kind,x1,y1,x2,y2\n"


@pytest.mark.parametrize("sizes", [("160x120", "320x240"), ("320x240", "160x120")])
def test_a_stream_that_changes_its_size_is_refused(cli, sizes):
    parts = [film(f"{size}.ts", size=size, codec="mpeg2video", pixels="yuv420p") for size in sizes]
    Path("in.ts").write_bytes(b"".join(each.read_bytes() for each in parts))
    cli(f"exec -bench {LANE} -input in.ts -in-memory").refused("in.ts changes its size near frame")


@pytest.mark.parametrize("degrees", [90, 180, 270])
def test_a_rotated_video_is_upright(degrees):
    data = bytearray(film("in.mp4", frames=1, codec="mpeg4", pixels="yuv420p").read_bytes())
    turn = np.radians(degrees)
    cos, sin = (round(65536 * each) for each in (np.cos(turn), np.sin(turn)))
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, cos, sin, 0, -sin, cos)  # its matrix
    Path("in.mp4").write_bytes(data)
    ffmpeg("-i", "in.mp4", "-c:v", "ffv1", "upright.mkv")
    run_ok(LANE, input="in.mp4", output="out.mkv", param={"road_top": 1})
    assert np.abs(frames_of("out.mkv") - frames_of("upright.mkv").astype(float)).mean() < 8


def test_decoding_goes_on_past_damage():
    data = bytearray(
        film("in.mp4", "testsrc2", frames=50, codec="libx264", pixels="yuv420p").read_bytes()
    )
    data[len(data) // 2 : len(data) // 2 + 2000] = bytes(2000)
    Path("in.mp4").write_bytes(data)
    row = run_ok(LANE, input="in.mp4", test=True)
    assert 40 < row["items"] == int(probe("in.mp4")["nb_read_frames"])
    assert "in.mp4 has parts that do not decode" in first_warning(row)


@pytest.mark.parametrize(
    ("declared", "in_memory", "items", "words"),
    [
        (2**31 - 1, True, 10, "frames, and only 10 decode"),
        (40, False, 10, "frames, and only 10 decode"),
        (3, False, 4, "frames, and has more"),
    ],
)
def test_a_frame_count_that_lies_is_reported(declared, in_memory, items, words):
    data = bytearray(film("in.avi", codec="mjpeg", pixels="yuvj420p").read_bytes())
    for header, offset in ((b"avih", 24), (b"strh", 40)):
        struct.pack_into("<I", data, data.index(header) + offset, declared)
    Path("in.avi").write_bytes(data)
    row = run_ok(LANE, input="in.avi", in_memory=in_memory)
    assert row["items"] == items
    assert f"in.avi declares {declared} {words}" in first_warning(row)
    ffmpeg("-i", "in.avi", "-c", "copy", "true.mkv")
    row = run_ok(LANE, input="true.mkv")
    assert (row["items"], codes(row)) == (10, ["too_few_items"])


def test_a_cut_video_gives_the_frames_that_are_left():
    data = film("whole.mkv", frames=60, codec="mpeg4", pixels="yuv420p").read_bytes()
    Path("cut.mkv").write_bytes(data[: len(data) // 2])
    row = run_ok("lane_threads_farm", input="cut.mkv", nthreads=2, test=True)
    assert 0 < row["items"] == int(probe("cut.mkv")["nb_read_frames"]) < 60
    assert "cut.mkv declares 60 frames" in first_warning(row)


@pytest.mark.parametrize("name", ["notes.txt", "noise.mp4", "cut.mp4", "header.mkv", "sound.wav"])
def test_what_is_not_a_video_is_refused(cli, name):
    if name == "sound.wav":
        ffmpeg("-f", "lavfi", "-i", "sine=duration=0.1", name)
    elif name in ("cut.mp4", "header.mkv"):
        data = film(name, codec="mpeg4", pixels="yuv420p").read_bytes()
        Path(name).write_bytes(data[:700])
    else:
        Path(name).write_text("This is no video.\n" * 2000)
    cli(f"exec -bench {LANE} -input {name}").refused(
        name, "video" if "header" not in name else "cut short"
    )
    assert not Path("results").exists()


@pytest.mark.parametrize(
    ("line", "words"),
    [
        (f"{LANE} -input .", "a folder"),
        (f"{LANE} -output out.gif", ".mp4"),
        (f"{LANE} -output /dev/null", "regular file"),
        (f"{LANE} -input in.mkv -output in.mkv", "is the input"),
        ("person_sequential -output taken.mp4", "taken.csv, which is not an earlier table"),
    ],
)
def test_bad_paths_are_refused(cli, line, words):
    Path("in.mkv").write_text("precious")
    Path("taken.csv").write_text("my labels")
    cli(f"exec -bench {line}").refused(words)


def test_a_video_that_cannot_be_written_whole_fails_and_keeps_the_old_one():
    Path("out.mkv").write_text("precious")
    limited = ["sh", "-c", 'trap "" XFSZ; ulimit -f 200; exec "$@"', "sh"]
    (row,) = run(LANE, items=10, output="out.mkv", executor=limited)
    assert (row["status"], Path("out.mkv").read_text()) == ("failed", "precious")
    assert "of 10 frames could be written" in row["error"]
    assert not list(Path().glob(".*"))


def test_memory_holds_the_frames_only_if_asked_and_only_if_they_fit(cli):
    peaks = []
    for frames in (40, 400):
        film("in.mp4", "color=black", "1280x720", frames, "mpeg4", "yuv420p")
        peaks.append(run_ok(LANE, input="in.mp4")["peak_rss_mb"])
    assert peaks[1] < peaks[0] + 5  # and the 400 frames are 1,106 MB
    line = f"exec -bench {LANE} -input in.mp4 -items 1 -executor"
    assert cli(line, "prlimit --as=1400000000").code == 0
    cli(line, "prlimit --as=1400000000", "-in-memory").refused("in.mp4", "without -in-memory")


@pytest.mark.parametrize(
    ("matrix", "shown"),
    [
        ((-1, 0, 0, 1), lambda x: x[:, ::-1]),
        ((1, 0, 0, -1), lambda x: x[::-1]),
        ((0, 1, 1, 0), lambda x: x.swapaxes(0, 1)),
        ((0, -1, -1, 0), lambda x: x.swapaxes(0, 1)[::-1, ::-1]),
    ],
)
def test_a_mirrored_video_is_shown_as_its_matrix_says(matrix, shown):
    data = bytearray(film("in.mp4", frames=1, codec="mpeg4", pixels="yuv420p").read_bytes())
    (stored,) = frames_of("in.mp4")
    a, b, c, d = (65536 * each for each in matrix)
    struct.pack_into(">5i", data, data.rindex(b"tkhd") + 44, a, b, 0, c, d)
    Path("in.mp4").write_bytes(data)
    run_ok(LANE, input="in.mp4", output="out.mkv", param={"road_top": 1})
    assert np.abs(frames_of("out.mkv")[0] - shown(stored).astype(float)).mean() < 8


@pytest.mark.parametrize(("name", "codec"), [("in.webm", "libvpx"), ("in.mkv", "libx264")])
def test_a_video_whose_rate_varies_keeps_its_length(name, codec):
    times = "settb=1/1000,setpts='if(lt(N,60),N/60,1+(N-60)/20)/TB'"  # These make four seconds.
    source = ("-f", "lavfi", "-i", "testsrc=size=64x48:rate=60", "-frames:v", 120, "-vf", times)
    ffmpeg(*source, "-fps_mode", "passthrough", "-enc_time_base", "1/1000", "-c:v", codec, name)
    run_ok(LANE, input=name, output="out.avi")
    assert len(frames_of("out.avi")) == 120
    assert float(probe("out.avi")["duration"]) == pytest.approx(4, abs=0.05)
