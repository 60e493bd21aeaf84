"""Time: spans, moments, feature rows and clock readings. NumPy only."""
