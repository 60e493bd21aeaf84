"""The field's annotations and stored features."""
