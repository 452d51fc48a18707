"""Each kind of plot draws on the axes that it is given."""
