"""Planning a campaign from its file, and keeping track of which of its runs are done."""
