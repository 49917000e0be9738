"""From files to a stream of prose, formulas and breaks, each with its exact place."""
