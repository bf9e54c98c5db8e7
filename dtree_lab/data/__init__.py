"""Tables: the built-in ones, reading and writing files, and encoding a table as arrays."""
