"""`factkit audit`: shortcuts and leaks in a config's data."""
