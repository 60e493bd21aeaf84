"""The public calls and their result types, which `timespot` exports."""
