"""`tune`: the search for the threads, batch size, queue and wait policy that meet a goal."""
