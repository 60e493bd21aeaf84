"""Answering with regard to time: dates, order, and other events."""
