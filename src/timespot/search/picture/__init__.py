"""Searching what is seen: the stored rows of each video, scored by a grounder."""
