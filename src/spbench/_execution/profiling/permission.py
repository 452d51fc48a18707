"""How a user gets the kernel's permission for perf_event_open."""

from pathlib import Path

PARANOID_FILE = Path("/proc/sys/kernel/perf_event_paranoid")


def how_to_allow(level: int) -> str:
    """The remedy for a refusal of something that perf_event_paranoid allows up to that level."""
    try:
        present = int(PARANOID_FILE.read_text())
    except (OSError, ValueError):
        return "Use a kernel that has perf events: this one has no kernel.perf_event_paranoid."
    in_container = "In a container, add the capability PERFMON."
    if present <= level:
        cause = "so a container or a security policy is what forbids it"
        return f"kernel.perf_event_paranoid is {present}, {cause}. {in_container}"
    remedy = f"`sudo sysctl kernel.perf_event_paranoid={level}` allows it"
    return f"kernel.perf_event_paranoid is {present}, and {remedy}. {in_container}"
