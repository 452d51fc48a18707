"""Input classes: what they are, and getting them onto the disk."""
