"""Downloading and running pretrained models."""
