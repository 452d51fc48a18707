"""From options, as typed or passed, to the specifications of runs."""
