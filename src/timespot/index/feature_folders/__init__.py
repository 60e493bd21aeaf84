"""Writing folders of features, here or on a cluster."""
