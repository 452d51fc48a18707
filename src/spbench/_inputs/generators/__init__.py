"""The generators of each kind of input class, and the checks of outputs against known answers."""
