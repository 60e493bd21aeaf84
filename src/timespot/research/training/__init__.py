"""One loop, one recipe format and one checkpoint for every method."""
