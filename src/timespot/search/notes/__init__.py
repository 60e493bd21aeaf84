"""What people have said about their videos: finding a note by its words, and its footage as an example."""
