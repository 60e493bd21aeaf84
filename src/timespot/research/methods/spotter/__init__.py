"""Spotter: the video is encoded once, the sentence joins late, and every span gets a probability."""
