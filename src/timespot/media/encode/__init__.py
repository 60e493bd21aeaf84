"""Writing clips and reels."""
