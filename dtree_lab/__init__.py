"""Learn how decision trees work, from information to C5.0."""
