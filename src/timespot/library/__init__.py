"""A folder of indexed videos: its catalogue, features, notes and search."""
