"""What a library keeps only to search faster. A search makes up whatever is missing, and waits for no lock."""
