"""The kinds of component. Each is a registry."""
