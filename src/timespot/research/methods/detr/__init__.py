"""Moment-DETR: Lei, Berg and Bansal, NeurIPS 2021. A baseline of its own, and the network inside CONE."""
