"""Why a run was as fast as it was. These are pure functions of what the run stored."""
