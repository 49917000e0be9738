"""The exact engine: runs a mechanism on symbols, and searches for proofs."""
