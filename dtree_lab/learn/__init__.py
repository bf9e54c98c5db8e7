"""One grower, the rules of ID3, C4.5 and C5.0, and pruning, all on arrays."""
