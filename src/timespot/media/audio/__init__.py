"""A file's sound: choosing, decoding and mixing its tracks."""
