"""What the `mpi` PPI offers and refuses, and how the figures of its ranks are added up."""

from spbench._execution.backends.backend import Outcome
from spbench._execution.backends.mpi import add_up

MPI = "synthetic_mpi"


def test_several_hosts_have_no_energy_and_are_each_judged_by_their_own_cores():
    rank = {"threads_seen": 1, "cpu_s": 1.0, "peak_rss_mb": 10.0}
    ranks = [rank | {"host": "a", "allowed_cpus": [0, 1, 2, 3]}]
    ranks += [rank | {"host": "b", "allowed_cpus": [0]}] * 2
    summary = {"ranks": ranks, "energy_j": 5.0, "warnings": []}
    outcome = Outcome(ending={"summary": summary}, trace=[{"power_w": 20.0}])
    add_up(outcome)
    assert (summary["cpu_s"], summary["peak_rss_mb"], summary["energy_j"]) == (3, 30, None)
    assert outcome.trace[0]["power_w"] is None
    assert "on b: 2 threads ran on 1" in dict(summary["warnings"])["oversubscribed"]


def test_only_what_serialises_is_offered_and_the_rest_is_refused(cli):
    listed = {row["app"] for row in cli("list -ppi mpi -json").rows}
    assert listed == {"bzip2", "lane", "person", "ferret", "fraud", "spike", "synthetic"}
    cli("exec -bench protocol_mpi").refused("does not serialise")
    cli(f"exec -bench {MPI} -pin").refused("-pin", "--bind-to")
    cli(f"exec -bench {MPI} -wait spin -param poll_us=5").refused("poll_us")
    cli("new -benchmark mine -from bzip2_mpi").refused("one process")
