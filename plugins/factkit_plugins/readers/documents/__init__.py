"""Users' own documents as sentences."""
