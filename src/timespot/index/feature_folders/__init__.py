"""The folders of features that `extract` writes and `index` takes in."""
