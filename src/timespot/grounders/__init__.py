"""The methods. Each prepares a video once, then answers batches of sentences against it."""
