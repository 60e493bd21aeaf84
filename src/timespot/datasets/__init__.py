"""Annotations, notes and stored features, in the field's own formats."""
