"""The video-text encoder: pictures and sentences to vectors."""
