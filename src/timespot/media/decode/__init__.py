"""Opening a video, measuring it, and taking frames from it."""
