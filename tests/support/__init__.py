"""Generated videos, models and data sets whose right answers are known."""
