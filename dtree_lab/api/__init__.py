"""The functions that take tables, and the models that they return."""
