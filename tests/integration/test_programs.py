"""Other programs, over a pipe and a socket."""

import random
import shlex
import socket
import sys
import threading
from pathlib import Path

import pytest
from programs import left_behind, measured, measured_ok, script
from repositories import commit
from support import ROOT, codes, own_warnings, run_ok, wait_for

import spbench
from spbench._experiments.transport_floors import CAT_OVER_TCP

EXAMPLES = ROOT / "examples/programs"
ID = r"id=(\d+)"


@pytest.mark.parametrize("batch_size", [1, 7, 5000])
@pytest.mark.parametrize(("transport", "program"), [("pipe", "cat"), ("tcp", CAT_OVER_TCP)])
def test_a_file_comes_back_whole(transport, program, batch_size):
    chance = random.Random(1)
    lines = ["é" * chance.choice([0, 1, 50, 900]) for _ in range(3000)] + ["x" * 3_000_000]
    Path("in.txt").write_text("\n".join(lines) + "\n")
    row = measured_ok(
        program, transport=transport, input="in.txt", batch_size=batch_size, output="out.txt"
    )
    assert Path("out.txt").read_bytes() == Path("in.txt").read_bytes()
    assert (row["items"], row["results"], row["unanswered"]) == (3001, 3001, 0)
    assert row["batches"] == -(-3001 // batch_size)
    assert not left_behind()


def test_windows_line_ends_and_a_missing_last_one_give_the_same_lines():
    Path("in.txt").write_bytes(b"\xef\xbb\xbfa\r\nb\r\nc")
    measured_ok("cat", input="in.txt", output="out.txt")
    assert Path("out.txt").read_text() == "a\nb\nc\n"


def test_ids_match_none_or_many_answers_in_any_order():
    program = script("""
        lines = sys.stdin.readlines()
        for number, line in reversed(list(enumerate(lines))):
            sys.stdout.write(line * (number % 3))
    """)
    row = measured_ok(program, match=ID, items=300)
    assert (row["items"], row["results"], row["unanswered"]) == (300, 300, 100)


def test_an_answer_is_timed_from_its_own_line():
    program = script("""
        for line in sys.stdin:
            if line.startswith("id=0,"):
                first = line
            elif line.startswith("id=4,"):
                sys.stdout.write(first)
    """)
    row = measured_ok(program, match=ID, frequency=10, items=5)
    assert (row["results"], row["unanswered"]) == (1, 4)
    assert row["response_max_ms"] >= 400


def test_without_matching_nothing_is_timed():
    row = measured_ok("wc -l", match="none", items=5000, batch_size=100, output="out.txt")
    assert Path("out.txt").read_text().strip() == "5000"
    assert (row["items"], row["results"]) == (5000, 1)
    assert row["latency_mean_ms"] is None
    assert row["unanswered"] is None


def test_a_stall_shows_in_full_though_the_pipe_is_full():
    Path("in.txt").write_text(("x" * 9999 + "\n") * 200)
    program = script("""
        for number, line in enumerate(sys.stdin):
            time.sleep(number == 0)
            print()
    """)
    row = measured_ok(program, input="in.txt", frequency=200)
    # Line n is due after n * 5 ms, and no line is answered before 1 s has passed.
    assert row["response_max_ms"] >= 1000
    assert row["response_mean_ms"] >= 1000 - 199 * 5 / 2
    assert row["latency_mean_ms"] < row["response_mean_ms"]


def test_the_start_is_outside_the_span():
    program = script("""
        print("Loading")
        time.sleep(3)
        print("Listening")
        for line in sys.stdin:
            sys.stdout.write(line)
    """)
    assert measured_ok(program, ready="^List", items=10)["elapsed_s"] < 3


def test_cpu_and_memory_are_those_of_the_whole_tree_and_not_ours():
    program = script("""
        line = sys.stdin.readline()
        if os.fork() == 0:
            held = b"x" * 150_000_000
            while time.process_time() < 0.5:
                pass
            os._exit(0)
        os.wait()
        sys.stdout.write(line)
    """)
    row = measured_ok(program, items=1)
    assert 0.49 <= row["cpu_percent"] / 100 * row["elapsed_s"] < 1.5
    assert 150 < row["peak_rss_mb"] < 200
    assert measured_ok("cat", frequency=100_000, items=20_000)["peak_rss_mb"] < 10


def test_output_in_blocks_is_recognised():
    row = measured_ok("sed s/a/b/", frequency=2000, items=1500)
    (warning,) = (x for x in own_warnings(row) if x["code"] == "output_buffered")
    assert "add -u" in warning["message"]
    slow = script("""
        for line in sys.stdin:
            time.sleep(0.004)
            sys.stdout.write(line)
    """)
    assert "output_buffered" not in codes(measured_ok(slow, frequency=1000, items=200))


ECHO = "for line in sys.stdin: sys.stdout.write(line)\n"
FAULTS = {
    "exits with an error": ("sys.exit('no model')", "failed", "code 1. Its last words: no model"),
    "exits early": ("input()", "failed", "ended before its input did"),
    "is killed": ("input(); os.kill(os.getpid(), 11)", "failed", "signal 11"),
    "fails at the end": (ECHO + "sys.exit(3)", "failed", "exited with code 3"),
    "never reads": ("time.sleep(999)", "failed", "neither read nor answered"),
    "never answers": ("sys.stdin.read()", "wrong_output", "wrote 0 lines for the 50000"),
    "never ends": ("sys.stdin.read(); time.sleep(999)", "failed", "has not ended"),
    "drops a line": ("input()\n" + ECHO, "wrong_output", "49999 lines for the 50000"),
    "adds a line": (ECHO + "print('bye')", "wrong_output", "'bye'"),
    "writes an endless line": ("while 1: os.write(1, b'x' * 65536)", "wrong_output", "16 MB"),
    "writes for ever": ("while 1: print('y' * 99)", "wrong_output", "more lines than"),
}


@pytest.mark.parametrize(("text", "status", "words"), FAULTS.values(), ids=FAULTS)
def test_a_fault_has_a_clear_status(text, status, words):
    # Only the programs that stall are given a short limit, which a busy machine could reach.
    row = measured(
        script(text), items=50_000, batch_size=500, idle_timeout=2 if "sleep" in text else 60
    )
    assert (row["status"], words in row["error"]) == (status, True), row["error"]
    assert not left_behind()


@pytest.mark.parametrize(
    ("answer", "words"), [("nonsense", "finds no id"), ("id=77", "no input line has had")]
)
def test_an_answer_to_no_line_is_wrong(answer, words):
    row = measured(script(f"sys.stdin.read(); print({answer!r})"), match=ID, items=5)
    assert (row["status"], words in row["error"]) == ("wrong_output", True), row["error"]


def test_a_flood_of_errors_and_stubborn_children_do_no_harm():
    program = script(
        """
import signal
if os.fork() == 0:
    os.setsid()
    signal.signal(signal.SIGTERM, signal.SIG_IGN)
    time.sleep(999)
sys.stderr.write("noise\\n" * 5_000_000)
"""
        + ECHO
    )
    row = measured_ok(program, items=100)
    assert sum(x.stat().st_size for x in Path(row["run_dir"]).iterdir()) < 3e6
    assert not left_behind()


def test_an_interrupt_ends_the_program(cli):
    program = script("open('started', 'w')\n" + ECHO + "time.sleep(999)")
    process = cli.start("exec -frequency 100 -duration 100 -program", shlex.join(program))
    wait_for(Path("started").exists)
    process.send_signal(2)
    assert cli.finish(process).code == 130
    assert not left_behind()


def test_a_looping_input_may_repeat_ids_that_have_been_answered():
    Path("in.txt").write_text("".join(f"id={n}\n" for n in range(10)))
    row = measured_ok("cat", input="in.txt", match=ID, items=1000)
    assert (row["results"], row["unanswered"]) == (1000, 0)


def test_ids_that_cannot_be_told_apart_give_no_times():
    Path("in.txt").write_text("id=1 a\nid=1 b\n")
    with pytest.raises(spbench.UsageError, match="two different lines"):
        measured("cat", input="in.txt", match=ID)
    Path("in.txt").write_text("id=1\n")
    row = measured("tail -n 1", input="in.txt", match=ID, items=5)
    assert (row["status"], "the input looped" in row["error"]) == ("wrong_output", True)


def test_no_shell_reads_the_command():
    measured_ok(["sed", "-u", "s/.*/$(touch made) {a} *;/"], items=1, output="out.txt")
    assert Path("out.txt").read_text() == "$(touch made) {a} *;\n"
    assert not Path("made").exists()


def test_a_port_in_use_and_a_program_that_never_connects(cli):
    with socket.create_server(("127.0.0.1", 0)) as taken:
        result = cli(f"exec -program cat -listen {taken.getsockname()[1]}")
    assert (result.code, "Address already in use" in result.err) == (2, True), result.err
    row = measured("sleep 99", transport="tcp", startup_timeout=0.3)
    assert "did not connect to 127.0.0.1:" in row["error"]
    assert not left_behind()


def test_the_output_may_come_through_a_second_port():
    program = script("""
        source = socket.create_connection((os.environ["SPBENCH_IP"], int(sys.argv[1])))
        sink = socket.create_connection((os.environ["SPBENCH_IP"], int(sys.argv[2])))
        for line in source.makefile("rb"):
            sink.sendall(line)
    """)
    row = measured_ok([*program, "{port}", "{output_port}"], transport="tcp", items=500)
    assert row["results"] == 500


def test_the_time_to_exit_is_outside_the_span_if_the_last_line_was_answered():
    assert measured_ok(["sh", "-c", "cat; sleep 2"], match=ID, items=100)["elapsed_s"] < 2
    silent_end = ["sh", "-c", "sed -n 1p; sleep 0.3"]
    assert measured_ok(silent_end, match=ID, items=100)["elapsed_s"] > 0.3


def test_what_cannot_be_known_gets_a_warning():
    with socket.create_server(("127.0.0.1", 0)) as never_reads:
        address = f"127.0.0.1:{never_reads.getsockname()[1]}"
        row = measured_ok(None, connect=address, match="none", items=100, idle_timeout=0.3)
    assert "end_unconfirmed" in codes(row)
    ignoring = script(
        "import signal; signal.signal(signal.SIGCHLD, signal.SIG_IGN)\nprint()\n" + ECHO
    )
    assert "cpu_incomplete" in codes(measured_ok(ignoring, ready="^$", items=5))
    slow = script("for line in sys.stdin: time.sleep(0.01)")
    assert "rate_not_sustained" in codes(measured_ok(slow, match="none", frequency=1000, items=60))


def test_memory_that_two_processes_take_in_turn_is_not_added_up():
    program = script("""
        size = 200_000_000
        b"x" * size
        if os.fork():
            os.wait()
        else:
            b"x" * size
            print("Ready")
            for line in sys.stdin:
                sys.stdout.write(line)
    """)
    assert 200 < measured_ok(program, ready="Ready", items=5)["peak_rss_mb"] < 300


def test_an_engine_that_runs_already_has_no_cpu_or_memory():
    def echo(server):
        with server.accept()[0] as connection:
            while data := connection.recv(65536):
                connection.sendall(data)

    with socket.create_server(("127.0.0.1", 0)) as server:
        engine = threading.Thread(target=echo, args=[server], daemon=True)
        engine.start()
        row = measured_ok(None, connect=f"127.0.0.1:{server.getsockname()[1]}", items=200)
    assert row["results"] == 200
    assert (row["cpu_percent"], row["peak_rss_mb"]) == (None, None)


def test_the_examples_for_lines_run():
    measured_ok([sys.executable, str(EXAMPLES / "add_length.py")], items=3, output="out.txt")
    assert all(
        int(n) == len(x) for x, n in map(str.split, Path("out.txt").read_text().splitlines())
    )
    measured_ok("cat", items=2000, output="all.txt")
    large = sum(int(x.split(",")[1]) >= 900 for x in Path("all.txt").read_text().split())
    row = measured_ok(["awk", "-f", str(EXAMPLES / "large_values.awk")], match=ID, items=2000)
    assert (row["results"], row["unanswered"]) == (large, 2000 - large)


def test_a_kept_program_is_built_and_gets_its_placeholders(cli):
    Path("say.py").write_text(
        "import sys\nfor _ in sys.stdin: print(*sys.argv[1:], open('built').read())"
    )
    command = f"{sys.executable} say.py {{nthreads}} {{chunk}}"
    result = cli("new -ppi sayer -build", "sh -c 'printf yes >built'", "-program", command)
    assert result.code == 0, result.err
    with Path(result.out.strip()).open("a") as file:
        file.write("params:\n  chunk: {type: integer, default: 8}\n")
    row = run_ok("sayer", nthreads=3, param={"chunk": 5}, items=1, output="out.txt")
    assert Path("out.txt").read_text() == "3 5 yes\n"
    assert (row["ppi"], row["nthreads"], Path("built").exists()) == ("sayer", 3, True)


SLEEPER = "import sys, time\nfor x in sys.stdin: time.sleep({}); print(x, end='', flush=True)\n"


def test_the_gate_and_the_history_run_each_commits_own_program(cli):
    old = commit({"filter.py": SLEEPER.format(0.001)})
    new = commit({"filter.py": SLEEPER.format(0.03)})
    program = ("-items", 10, "-program", f"{sys.executable} -S filter.py")
    paired = "compare -json -metric throughput -repeat 2 -paired"
    (line,) = cli(f"{paired} git:HEAD~1 git:HEAD", *program).rows
    assert line["ratio"] < 0.7
    cli("history HEAD~1..HEAD -results history", *program)
    fastest = spbench.load("history").groupby("source_commit")["throughput"].max()
    assert fastest[new] < 1 / 0.03 < fastest[old]
    Path("old").mkdir()
    Path("old/filter.py").write_text(SLEEPER.format(0.001))
    (line,) = cli(f"{paired} . old", *program).rows
    assert line["ratio"] > 1.4


def test_campaigns_plots_and_sustain_work_on_programs(cli):
    Path("study.yaml").write_text(
        "runs:\n  - {program: cat, items: 300, batch-size: [1, 10], frequency: 3000}\n"
    )
    result = cli("campaign study.yaml")
    assert result.code == 0, result.err
    assert sorted(spbench.load()["batch_size"]) == [1, 10]
    assert cli("report -output report.html").code == 0
    assert cli("plot -output latency.png -kind spectrum").code == 0
    tuned = cli("tune -json -duration 0.2 -program cat").rows[-1]
    assert tuned["batch_size"] > 1
    program = shlex.join(script(SLEEPER.format(0.01)))
    (found,) = cli("sustain -json -duration 1 -program", program).rows
    assert found["status"] == "ok"
    assert found["unpaced_rate"] < 100
    # The pipe alone would take thousands of lines, whose answers would need a minute.
    assert spbench.load(label="sustain")["items"].max() < 300
