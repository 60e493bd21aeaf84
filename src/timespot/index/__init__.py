"""Plan which tracks are missing, then extract them: one loop for `index`, `extract` and Ray."""
