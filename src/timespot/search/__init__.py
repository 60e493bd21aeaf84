"""A typed question, and the stages that turn it into moments."""
