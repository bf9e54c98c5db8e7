"""Results as pictures and text."""
