"""The six kinds of component. Each is a registry."""
