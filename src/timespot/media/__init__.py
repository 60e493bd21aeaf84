"""Video and audio. The only user of PyAV."""
