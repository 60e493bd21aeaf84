"""Searching what is seen."""
