"""What a library folder holds. No other package knows its layout."""
