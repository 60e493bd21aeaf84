"""The public calls and their result types. The command line, the viewer and MCP use nothing else."""
