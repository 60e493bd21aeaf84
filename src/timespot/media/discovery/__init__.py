"""Finding footage on disk, and telling which video a file or a name is."""
