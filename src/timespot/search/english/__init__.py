"""What an English question asks for, and what it says about time. Nothing here knows a library."""
