"""The commands from which make.py makes a release's files.

The tests do not read this file. Each release's folder records the commands that were used for it.
"""

# These commands make spbench-own/. make.py adds an `edit-op` for each built-in application.
OWN = [
    "global-config",
    # These copy the short templates.
    "new -ppi t_threads",
    "new -ppi t_sequential -from synthetic_sequential",
    "new -ppi t_omp -from synthetic_omp_farm",
    "new -ppi t_ff -from synthetic_ff_farm",
    "new -benchmark t_tbb -app synthetic -ppi tbb",
    "new -ppi t_sources -nsources",
    "new -benchmark noted -from synthetic_sequential",
    # These copy the whole source of a PPI.
    "new -ppi c_sequential -from sequential",
    "new -ppi c_threads -from threads",
    "new -ppi c_omp -from omp",
    "new -ppi c_tbb -from tbb",
    "new -ppi c_taskflow -from taskflow",
    "new -ppi c_ff -from ff",
    "new -ppi w_sequential -from ysb_sequential",
    "new -ppi w_threads -from ysb_threads_key-farm",
    "new -ppi w_tbb -from ysb_tbb_win-farm",
    "new -ppi w_ff -from ysb_ff_key-farm",
    "new -ppi w_epochs -from ysb_epochs",
    "new-app -app logs -operators Parse Enrich -name Logs -description 'Tags lines' -notes Kept",
    "new-app -app sensors -query",
    "new-app -app clicks -pipeline",
    "edit-op -benchmark logs_threads_pipeline -operator Parse",
    "new-input -id notes -app bzip2 -input-string notes.txt -md5 {md5}",
    "new-input -id mistaken -app bzip2 -input-string notes.txt -md5 " + "0" * 32,
    "new-input -id words -app grep -input-string notes.txt -param pattern=line",
]

# In this release, `edit-op` writes these copies and then fails, because their apps/text/ has no
# .cpp file. They work once a user adds one, so make.py does the same.
EDIT_OP_FAILS = {
    "release-30a2833": ("grep_sequential", "wordcount_sequential", "tweets_sequential"),
}

# The benchmark `noted` gets these lines at the start of its function.
NOTED = """\
  stream.note("arguments", static_cast<double>(stream.settings().user_args.size()));
  stream.warn("own_warning", "This warning comes from the benchmark.");
"""

_CHAIN = "-items 40 -nthreads 2 -param stages=3"
_WINDOWS = "-items 3000 -nthreads 2 -param event_rate=1000 -param window=500"
_JOIN = "-items 20000 -nthreads 2"
_PATTERNS = ("farm", "pipeline", "pipe-farm", "farm-pipe")


def _copies(ppi, patterns):
    return [f"synthetic_c_{ppi}_{each}" for each in patterns]


# Each case has benchmarks that give one digest, and their flags.
DIGESTS = {
    "templates": (
        ["synthetic_t_threads", "synthetic_t_sequential", "synthetic_t_omp", "t_tbb", "noted"],
        _CHAIN,
    ),
    "several-sources": (["synthetic_t_sources"], "-items 40 -source name=a -source name=b"),
    "chain-copies": (
        [
            "synthetic_c_sequential",
            *_copies("threads", _PATTERNS),
            *_copies("omp", _PATTERNS),
            *_copies("tbb", _PATTERNS),
        ],
        _CHAIN,
    ),
    "window-copies": (["ysb_w_sequential", "ysb_w_threads", "ysb_w_tbb", "ysb_w_epochs"], _WINDOWS),
    "pipeline-copies": (["join_w_sequential", "join_w_epochs"], _JOIN),
    "new-chain": (
        ["logs_sequential", "logs_tbb_farm", "logs_t_threads", "logs_threads_pipeline"],
        "-items 40 -nthreads 2",
    ),
    "new-query": (["sensors_sequential", "sensors_threads_key-farm", "sensors_epochs"], _WINDOWS),
    "new-pipeline": (["clicks_sequential", "clicks_epochs"], _WINDOWS),
    "new-input": (["bzip2_threads_farm"], "-input notes -test-result"),
    "new-input-with-parameter": (["grep_threads_key-farm"], "-input words"),
}

# These need a library that may be absent. Each must give the digest of the case that it names.
OPTIONAL_DIGESTS = {
    "taskflow": (_copies("taskflow", _PATTERNS[:3]), "chain-copies"),
    "fastflow": (["synthetic_t_ff", *_copies("ff", (*_PATTERNS, "a2a_pipe-farm"))], "chain-copies"),
    "fastflow-windows": (["ysb_w_ff"], "window-copies"),
}

# Each case has the applications whose `edit-op` copies run with these flags.
EDITED = {
    "edit-op-bzip2": (["bzip2"], "-items 1"),
    "edit-op-chains": (["synthetic", "ring", "protocol", "malware"], "-items 300"),
    "edit-op-queries": (["ysb", "grep", "wordcount"], "-items 500"),
    "edit-op-join": (["join"], _JOIN),
    "edit-op-images": (["lane", "person", "ferret", "videofilter"], "-items 1"),
    "edit-op-numbers": (["skyline", "aggregate", "distinct", "netmon", "tweets"], "-items 500"),
}
# These digests depend on OpenCV's version or on floating-point arithmetic, and are not stored.
MACHINE_DEPENDENT = ("edit-op-images", "edit-op-numbers")

_SEQUENTIAL = "exec -bench synthetic_sequential"
_FARM = "exec -bench synthetic_threads_farm"
_SLOW = "-param sleep_us=500 -items 20"

# Each command that makes stored results has its exit code, and whether it needs spbench-own/.
RESULTS = [
    (f"{_SEQUENTIAL} {_SLOW} -repeat 5 -label before", 0, False),
    (f"{_SEQUENTIAL} -param sleep_us=2000 -items 20 -repeat 5 -label after", 0, False),
    (f"{_SEQUENTIAL} -param fail_at=3 -items 20 -label failed", 1, False),
    (f"{_SEQUENTIAL} -param sleep_us=100000 -timeout 0.6 -label timeout", 1, False),
    ("exec -bench bzip2_tbb_farm -input mistaken -test-result -label wrong", 1, True),
    (f"{_FARM},synthetic_tbb_farm {_SLOW} -nthreads 1:2 -label scaling", 0, False),
    (f"{_FARM} -frequency 500 -items 30 -arrival poisson -seed 7 -label '=paced'", 0, False),
    (f"{_FARM} -freq-pattern wave,1,50,200 -duration 1.2 -warmup 0.2 -label wave", 0, False),
    (f"{_FARM} -batch-pattern binary,0.1,1,4 {_SLOW} -monitor 100 -label batches", 0, False),
    (f"{_FARM} -batch-interval 0.01 -frequency 1000 -items 40 -label batches", 0, False),
    (f"{_FARM} -batch-size auto:16 -frequency 50% {_SLOW} -label relative", 0, False),
    (f"{_FARM} {_SLOW} -param stages=2 -latency-monitor -label 'operators, café'", 0, False),
    (f"{_FARM} -items 20 -queue 4 -wait backoff2 -pin -executor 'env A=1' -label tuned", 0, False),
    ("exec -bench bzip2_omp_farm -d -items 2 -in-memory -output out.txt -test-result", 0, False),
    (
        "exec -bench synthetic_seq_ns -items 20 -label sources -source 'name=calm frequency=200' "
        "-source 'name=bursty freq-pattern=spike,0.1,100,900 batch-size=auto'",
        0,
        False,
    ),
    (
        "exec -bench synthetic_threads_pipeline -wait auto -param stages=0 -arrival closed "
        "-freq-pattern binary,1,100,1000000000 -duration 2.4 -monitor 500 -label auto",
        0,
        False,
    ),
    (
        f"exec -bench ysb_threads_key-farm,ysb_epochs {_WINDOWS} -param early=0.01 -label windows",
        0,
        False,
    ),
    (f"exec -bench ysb_epochs {_WINDOWS} -param epoch_records=500 -frequency 20000", 0, False),
    ("exec -bench synthetic_mpi -items 20 -label mpi", 0, False),
    ("exec -bench noted -items 20 -user-arg one 'two words' -label own", 0, True),
    (f"{_SEQUENTIAL} -items 20 -label edited", 0, True),
    ("sustain -bench synthetic_sequential -param sleep_us=2000 -items 40 -max-p99 200", 0, False),
    (
        f"compare -paired synthetic_sequential synthetic_sequential {_SLOW} -repeat 2 -label pair "
        "-candidate-param sleep_us=1000 -allow-inconclusive",
        0,
        False,
    ),
    ("campaign small.yaml", 0, False),
]
INTERRUPTED = f"{_SEQUENTIAL} -param sleep_us=100000 -label interrupted"
SMALL_CAMPAIGN = "runs:\n  - {bench: synthetic_omp_farm, items: 20, nthreads: [1, 2]}\n"

# These are planned with `exec -print -json`, in the folder that holds spbench-own/.
PLANS = [
    "-bench bzip2_tbb_farm -input large -nthreads 2 -latency -throughput -in-memory",
    "--benchmark=bzip2_omp_pipe-farm --input test small -d -resource-usage -test -wait spin",
    "-bench bzip2_threads_farm -input test_d -output out.txt -timeout 2min -debug -label 'a b'",
    "-bench bzip2_threads_farm -input notes.txt notes -output out/ -repeat 2 -latency-monitor",
    "-bench 'synthetic_t??_*' -ppi tbb -nthreads 1:2:4 -queue 3 -pin -items 1e3",
    "-bench lane_omp_farm -app lane_detection -ppi openmp -input test-HQ -param lines=7",
    "-bench person_threads_farm,ferret_threads_farm,videofilter_tbb_farm -input test huge",
    "-bench protocol_threads_farm,malware_tbb_pipeline -param idle_s=1.5 -nthreads 3:2",
    "-bench ring_threads_ring -param work_us=1,2,3 -wait backoff3 -executor 'env A=1'",
    "-bench synthetic_threads_farm -wait auto -param cpu_cap_percent=150 -param ordered=false",
    "-bench synthetic_tbb_farm -frequency 2.5 -arrival poisson -seed 3 -duration 1500ms -warmup 1",
    "-bench synthetic_tbb_farm -frequency 80% -batch auto:32 -monitor 0.1s",
    "-bench synthetic_tbb_farm -freq-patt spike,2,10,100,25 -arrival closed -batch-size 8",
    "-bench synthetic_tbb_farm -freq-pattern wave,10,10%,110% -batch-size 4 -batch-interval 5ms",
    "-bench synthetic_tbb_farm -freq-pattern taxi,60,1,100 -batch-pattern random-walk,1,1,9",
    "-bench synthetic_tbb_farm -freq-pattern rates.csv,5,1,100 -batch-interval 0.25",
    "-bench lane_seq_ns -input test test-HQ -frequency 25",
    "-bench synthetic_seq_ns -duration 2 -seed 5 -source 'name=calm frequency=100' "
    "-source 'name=bursty freq-pattern=spike,1,100,9000 batch-size=auto arrival=poisson'",
    "-bench bzip2_mpi -nthreads 2 -param transport=tcp -param poll_us=100",
    "-bench ysb_epochs,netmon_epochs,join_epochs,tweets_epochs,wordcount_sequential -nthreads 2",
    "-bench grep_epochs -batch-size 5000 -param pattern=a+ -param in_order=true",
    "-bench noted,t_tbb,logs_t_omp,sensors_w_epochs -nthreads 2 -user-arg one 2 -user-arg=-x",
]
# The plan of a built-in window pattern has a graph, which comes from the native module.
WINDOW_PLANS = [
    "-bench 'ysb_threads_*' -nthreads 2 -param slide=1000 -batch-size 64",
    "-bench aggregate_tbb_key-farm -param inner=win-mapreduce -param inner_degrees=2,1 "
    "-param sources=2 -param fusion=0 -param unit=items -batch-size auto",
    "-bench skyline_threads_pane-farm,distinct_tbb_win-mapreduce -nthreads 3 -param degrees=2,0",
]

# This campaign is stopped in its second round.
HALF_CAMPAIGN = """\
format: 1
name: half
order-seed: 11
repeat: 2
items: 10
runs:
  - bench: [synthetic_sequential, synthetic_threads_farm]
    nthreads: "1:2"
    param: {stages: 2, work_us: 10}
  - bench: synthetic_tbb_pipe-farm
    frequency: 2000
    arrival: poisson
    seed: [0, 4]
    batch-size: auto:8
    queue: 3
    pin: true
    label: paced
  - bench: synthetic_omp_farm
    items: ~
    duration: 50ms
    warmup: 10ms
    monitor: 25
    freq-pattern: "spike,0.05,500,2000,20"
    batch-pattern: "increasing,0.05,1,4"
    latency-monitor: true
    timeout: 100
  - bench: synthetic_threads_pipeline
    wait: backoff2
    batch-interval: 1ms
    executor: env A=1
    group: apart
  - bench: synthetic_sequential
    frequency: 90%
    param: {sleep_us: 1000}
  - bench: synthetic_seq_ns
    source: [["name=calm frequency=1000", "name=wavy freq-pattern=wave,1,900,2000 batch-size=2"]]
  - bench: bzip2_threads_farm
    items: 1
    d: true
    in-memory: true
    test-result: true
  - bench: [ysb_threads_key-farm, ysb_epochs]
    items: 2000
    nthreads: 2
    param: {window: 500, slide: 250, event_rate: 1000}
"""

# This campaign is only planned. A task id covers absolute paths, so the files are named through
# /proc/self/cwd, which gives them the same path in every checkout.
WIDE_CAMPAIGN = """\
name: wide
repeat: 2
short: {items: 5, repeat: 1}
runs:
  - bench: bzip2_tbb_farm
    input: [small, test_d, notes, /etc/passwd]
    output: [~, /data/out/]
    debug: true
  - bench: synthetic_threads_farm
    freq-pattern: ["/proc/self/cwd/rates.csv,5,1,100", "taxi,60,1,100", "wave,10,10%,110%",
                   "spike,2,10%,90%,5", "/proc/self/cwd/rates.csv,5,10%,90%"]
    batch-size: [1, auto]
  - bench: synthetic_omp_farm
    frequency: [~, 100, 0.5, 80%]
    batch-size: 4
    batch-interval: [~, 0.25]
    wait: [block, spin]
  - bench: synthetic_tbb_farm
    batch-pattern: ["/proc/self/cwd/rates.csv,5,1,10", "random-walk,1,1,9"]
    duration: 2
    warmup: [0, 1]
    monitor: [250, 100]
    executor: /usr/bin/env A=1
  - bench: synthetic_threads_farm
    wait: auto
    param: {cpu_cap_percent: 150, work_us: [0, 1e3, "1,2"], stages: 2, ordered: false}
  - bench: [noted, logs_t_threads]
    user-arg: [~, [one, two words]]
  - bench: [lane_seq_ns, bzip2_seq_ns]
    input: [[test, small]]
    frequency: [~, 25]
  - bench: synthetic_seq_ns
    seed: 3
    source: [["frequency=10 arrival=poisson", "input=small batch-interval=0.1 arrival=closed frequency=5"]]
  - bench: [person_tbb_farm, ferret_tbb_farm, tweets_epochs, grep_epochs]
    input: [test, huge]
  - bench: aggregate_threads_win-farm
    batch-size: [1, 100, auto]
    param: {inner: win-mapreduce, inner_degrees: "2,1", unit: items, lateness: [0, 5]}
  - bench: bzip2_mpi
    param: {transport: tcp}
"""  # noqa: E501

# With -cluster, a plan includes benchmarks whose libraries are absent. -print connects to nothing.
CAMPAIGN_PLANS = ["half.yaml", "wide.yaml", "wide.yaml -short", "every.yaml -cluster absent.json"]

RATES = "time,rate\n0,1\n1,5\n2,3\n"
NOTES = "".join(f"This is line {number} of a small input.\n" for number in range(20))
