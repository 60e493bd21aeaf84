"""Metrics, protocols and submissions."""
