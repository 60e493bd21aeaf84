"""The built-in encoders. Like any package's, they are found through entry points."""
