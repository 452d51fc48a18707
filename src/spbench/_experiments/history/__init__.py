"""`history`: the commits at which a figure changed."""
