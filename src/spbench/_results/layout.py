"""The names of the files in a results folder, and the number of its format."""

FORMAT = 1
INDEX_FILE = "runs.csv"
RUN_FILE = "run.json"
TRACE_FILE = "trace.csv"
HISTOGRAMS_FILE = "histograms.json"
OPERATORS_FILE = "operators.csv"
BATCHES_FILE = "batches.csv"
SWITCHES_FILE = "switches.csv"
STAGES_FILE = "stages.json"
TIMELINE_FILE = "timeline.csv"
FLAME_GRAPH_FILE = "profile.svg"
STACKS_FILE = "profile.folded"
RUN_FILES = (
    *(RUN_FILE, TRACE_FILE, HISTOGRAMS_FILE, OPERATORS_FILE, BATCHES_FILE, SWITCHES_FILE),
    *(STAGES_FILE, TIMELINE_FILE, FLAME_GRAPH_FILE, STACKS_FILE),
)
SOURCES_FOLDER = "sources"
