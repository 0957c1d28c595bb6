"""What commands do to a board: flash, push, teach, feed, reset and ask."""
