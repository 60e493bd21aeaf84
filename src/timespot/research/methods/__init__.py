"""CliMer, CONE, their baselines, and Spotter."""
