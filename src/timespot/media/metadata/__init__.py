"""What a file says of itself: when it was recorded, and its timecode."""
