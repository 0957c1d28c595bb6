"""Learning classifiers from labelled readings."""
