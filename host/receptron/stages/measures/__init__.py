"""One module for each value of the key `measure`."""
