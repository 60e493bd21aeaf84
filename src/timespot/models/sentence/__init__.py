"""The sentence model, which compares sentences with each other."""
