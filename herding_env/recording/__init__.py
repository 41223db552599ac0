"""Recorded episodes, and the files that hold them."""
