"""CliMer: Flanagan, Damen and Wray, "Learning Temporal Sentence Grounding From Narrated EgoVideos", BMVC 2023."""
