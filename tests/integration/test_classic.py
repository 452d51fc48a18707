"""Building and running benchmarks in each of SPBench's styles."""

from pathlib import Path

import pytest
from classic_benchmarks import CHECKOUT, SEQ, write_benchmark
from support import needing, run, run_ok

import spbench
from spbench._catalog.authoring.importer import import_classic


@pytest.fixture(scope="module")
def home(tmp_path_factory):
    """The tests share this folder, so that each benchmark is built once."""
    folder = tmp_path_factory.mktemp("classic")
    (folder / "spbench-own").mkdir()
    (folder / "spbench-own/config.yaml").write_text("flags: -O0\n")
    return folder


@pytest.fixture
def imported(home, monkeypatch):
    monkeypatch.setenv("SPBENCH_HOME", str(home))
    assert not import_classic(str(CHECKOUT), None, "").errors


@pytest.mark.parametrize(
    ("name", "threads"),
    [
        ("bzip2_my_seq", (1, 1)),
        ("bzip2_old_tbb", (3, None)),
        ("ferret_copied_items", (3, 5)),
        needing("synthetic_omp_farm", "person_tasks", (3, 3)),
        needing("synthetic_ff_farm", "lane_my_ff", (3, 5)),
    ],
)
def test_each_style_gives_the_sequential_output(imported, name, threads):
    row = run_ok(name, nthreads=3, batch_size=2, frequency=200, items=9, test_result=True, pin=True)
    assert (row["items"], row["batches"], row["verified"], row["wait"]) == (9, 5, True, None)
    assert (row["nthreads"], threads[1] and row["threads_seen"]) == threads
    assert row["response_p99_ms"] >= row["latency_min_ms"] > 0


def test_decompress_and_operator_times(imported):
    row = run_ok("bzip2_my_seq", input="test_d", d=True, latency_monitor=True)
    assert row["digest"] == run_ok("bzip2_sequential", d=True)["digest"]
    assert list(spbench.operators(row).operator) == ["Source", "Decompress", "Sink"]
    with pytest.raises(spbench.UsageError, match=r"no decompress\(\)"):
        run("bzip2_old_tbb", d=True)


def test_listing_1_raises_the_rate_with_each_item(imported):
    row = run_ok("ferret_listing1", frequency=3)
    assert Path(row["run_dir"], "log.txt").read_text().endswith("rate 14.5\n")
    assert row["elapsed_s"] > sum(1 / (11.5 + 0.5 * n) for n in range(7))
    assert (row["frequency"], "flag_overridden" in row["warnings"]) == (10.5, True)
    with pytest.raises(spbench.UsageError, match="sets its own rate"):
        spbench.sustain("ferret_listing1", items=20)


def test_two_sources(imported):
    row = run_ok("lane_two_sources", input=["test", "test-HQ"], items=10, test_result=True)
    first, second = spbench.sources(row).to_dict("records")
    assert (first["input"], first["batches"], first["batch_size"]) == ("test", 10, 1)
    assert (second["batches"], second["batch_size"], second["frequency"]) == (2, 5, 200)
    assert Path(row["run_dir"], "log.txt").read_text() == "source_0 1\n"
    flagged = run_ok("lane_two_sources", items=10, batch_size=2)
    assert list(spbench.sources(flagged).batches) == [5, 2]
    assert "flag_overridden" in flagged["warnings"]
    with pytest.raises(spbench.UsageError, match="3 sources, and the benchmark started 2"):
        run("lane_two_sources", input=["test"] * 3, items=2)


FAULTS = """#include <lane_detection.hpp>
std::ofstream own_log("own.log");
using namespace spb;
int main(int argc, char** argv) {
  init_bench(argc, argv);
  const std::string fault = SPBench::getArg(0);
  if (fault == "steer") {
    SPBench::setBatchInterval(std::stof(SPBench::getArg(1)));
    SPBench::setFrequencyPattern("Binary", 100, 100, 900);
  }
  Item held;
  for (Item item; Source::op(item);) {
    const bool third = item.batch_index == 2;
    if (fault == "stop" && third) break;
    Segment::op(item); Canny1::op(item); HoughT::op(item); HoughP::op(item); Bitwise::op(item);
    if (fault != "skip") Canny2::op(item);
    Overlap::op(item);
    if (fault == "drop" && third) continue;
    if (fault == "drop-last" && item.batch_index == 4) continue;
    if (fault == "reorder" && third) { held = item; continue; }
    Sink::op(item);
    if (fault == "repeat" && third) Sink::op(item);
    if (fault == "repeat-later" && item.batch_index == 0) held = item;
    if (item.batch_index == 3) Sink::op(held);
    if (fault == "throw") throw std::runtime_error("its own words");
  }
  own_log << Metrics::getAverageLatency() << ' ' << Metrics::getInstantLatency(100) << ' '
          << Metrics::getAverageThroughput() << ' ' << Metrics::getInstantThroughput(100) << ' '
          << Metrics::getCPUUsage() << ' ' << Metrics::getMemoryUsage() << ' '
          << SPBench::getBatchSize() << ' ' << SPBench::getBatchInterval() << ' ' << argc;
  if (fault != "no-end") end_bench();
  if (fault == "exit") std::thread([] { exit(0); }).join();
  return fault == "code" ? 3 : 0;
}
"""


@pytest.fixture
def faulty(imported, home):
    if not (folder := home / "faulty").exists():
        import_classic(str(write_benchmark(folder, FAULTS, CXX_FLAGS="-O0")), None, "")
    return lambda *args, **more: run("faulty", user_arg=args, **{"items": 5, **more})[0]


@pytest.mark.parametrize(
    ("fault", "status", "words"),
    [
        ("drop", "wrong_output", "batch 3 before batch 2"),
        ("drop-last", "wrong_output", "lost items: 5 went in and 4 came out"),
        ("reorder", "wrong_output", "reordered"),
        ("repeat", "wrong_output", "batch 2 twice"),
        ("repeat-later", "wrong_output", "repeated batch 0"),
        ("skip", "wrong_output", "Overlap twice, or before an earlier operator"),
        ("stop", "wrong_output", "lost items"),
        ("no-end", "failed", "without calling spb::end_bench()"),
        ("code", "failed", "exit code 3"),
        ("throw", "failed", "its own words"),
    ],
)
def test_a_benchmark_that_misbehaves_is_not_ok(faulty, fault, status, words):
    row = faulty(fault)
    assert (row["status"], row["throughput"]) == (status, None)
    assert words in row["error"]


def test_exit_ends_well_and_its_own_files_are_written(faulty):
    row = faulty("exit")
    assert row["status"] == "ok"
    latency, instant, rate, instant_rate, cpu, kib, *rest = map(
        float, Path("own.log").read_text().split()
    )
    assert latency == instant == pytest.approx(row["latency_mean_ms"], rel=1e-4)
    assert 0 < instant_rate <= row["throughput"] >= rate > 0
    assert cpu > 0
    assert 0.3 < kib * 1024 / 1e6 / row["peak_rss_mb"] < 1.05
    assert rest == [1, 0, 2]


def test_its_setters_take_spbenchs_units(faulty):
    row = faulty("steer", 45, items=10)
    assert (row["batch_interval_s"], row["batch_size"], row["batches"]) == (0.045, None, 2)
    assert (row["freq_pattern"], row["user_args"]) == ("binary,100,100,900", "steer 45")
    with pytest.raises(spbench.UsageError, match=r"getArg\(1\), and -user-arg has 1"):
        faulty("steer")


def test_an_awkward_folder(cli):
    """Its copy of the header is left aside, its commands are shown, and it builds only as C++14."""
    source = (CHECKOUT / SEQ / "bzip2_my_seq.cpp").read_text().replace("<bzip2.hpp>", '"mine.hpp"')
    folder = write_benchmark(
        Path("l'été $1/odd").absolute(),
        source + 'static_assert(MADE + ASKED + FLAG == 6, "");\nvoid old() throw(int) {}\n',
        CXX="g++ -std=c++1y",
        CXX_FLAGS="-O0 `echo -DASKED=2`",
        PRE_SRC_CMD="echo '#define MADE 1' > ../made.hpp",
        POST_SRC_CMD="-DFLAG=3",
        INCLUDES={"mine": "-I .."},
    )
    (folder / "mine.hpp").write_text('#include "bzip2.hpp"\n#include <made.hpp>\n')
    (folder / "bzip2.hpp").write_text("#error this is SPBench's own copy\n")
    (folder / "operators").mkdir()
    assert "leaving aside bzip2.hpp and operators/" in cli("import", folder).err
    assert cli("list -bench odd -json").rows[0]["available"]
    assert not (folder.parent / "made.hpp").exists()

    first = cli("exec -bench odd -items 1 -test")
    assert first.code == 0, first.err
    assert first.err.index("echo '#define MADE 1'") < first.err.index("Building")
    assert "echo -DASKED=2" in first.err
    assert "echo" not in cli("compile -bench odd").err

    (folder / "odd.cpp").write_text('#include "mine.hpp"\n\nnot C++\n')
    broken = cli("compile -bench odd")
    assert (broken.code, f"{folder}/odd.cpp:3:" in broken.err) == (1, True)


def test_new_starts_from_a_classic_one(cli, quick_builds):
    cli("import", CHECKOUT / "benchmarks/ferret/threads")
    assert cli("new -benchmark copy -from ferret_copied_items").code == 0
    assert run_ok("copy", nthreads=2, test_result=True)["app"] == "ferret"
    cli("new -benchmark other -app lane -from copy").refused("written for one application")


@pytest.mark.parametrize(
    "line",
    [
        "-bench bzip2_sequential -input test -latency -thr -resource-usage -monitor-thread 100",
        "-bench bzip2_threads_farm -input test_d -d -nth 2 -in-mem -test -debug",
        "-app lane_detection -ppi openmp -bench *_farm -freq-patt wave,1,100,300 -items 3",
        "-benchmark person_seq_ns -input test test -items 1",
    ],
)
def test_classic_lines_run_as_typed(cli, line):
    result = cli(f"exec -json {line}")
    assert [row["status"] for row in result.rows] == ["ok"], result.err


def test_debug_shows_its_output_and_arguments_may_be_negative(faulty, cli):
    result = cli("exec -bench lane_two_sources -items 1 -debug -user -1 two -json")
    assert "source_0 1\n" in result.err
    assert result.rows[0]["user_args"] == "-1 two"
    assert "source_0 1\n" not in cli("exec -bench lane_two_sources -items 1").err


SOURCES_BY_MODE = """#include <bzip2.hpp>
#include <deque>
template <class Source, class Item, class Work, class Sink>
void run(Source& one, Source& other) {
  while (!one.depleted() || !other.depleted()) {
    for (Source* source : {&one, &other}) {
      Item item = source->getItem();
      Work::op(item);
      Sink::op(item);
    }
  }
}
void compress() {
  spb::Source a(1, 0, 0, 0), b(1, 0, 0, 0);
  run<spb::Source, spb::Item, spb::Compress, spb::Sink>(a, b);
}
void decompress() {
  spb::Source a(1, 0, 0, 0), b(1, 0, 0, 0);
  run<spb::Source, spb::Item, spb::Decompress, spb::Sink>(a, b);
}
int main(int argc, char* argv[]) {
  spb::bzip2_main(argc, argv);
  if (spb::SPBench::getArg(0) != "refuse") return 0;
  std::cerr << "ERROR: the farm was refused\\n";
  return 1;
}
"""


def test_a_benchmark_gets_as_many_sources_as_it_starts_and_its_errors_are_shown(imported, home):
    import_classic(str(write_benchmark(home / "by_mode", SOURCES_BY_MODE)), None, "")
    row = run_ok("by_mode", items=3, test_result=True, user_arg="go")
    assert list(spbench.sources(row)["items"]) == [3, 3]
    (failed,) = run("by_mode", items=3, user_arg="refuse")
    assert failed["error"].endswith("ERROR: the farm was refused")


def test_a_tree_gets_one_notice_of_what_is_left_aside(cli):
    for name in ("one", "two", "three"):
        (write_benchmark(Path("tree", name), FAULTS) / "operators").mkdir()
    said = cli("import tree").err
    assert (said.count("leaving aside"), "in 2 more" in said) == (1, True)
