"""The JSON API. A route checks its input, calls the library, and shapes the answer."""
