"""The built-in components. They arrive through entry points and use only factkit's public API."""
