"""The viewer: a JSON API over a library, and the page that uses it."""
