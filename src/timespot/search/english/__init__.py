"""What an English question says about time. Nothing here knows a library."""
