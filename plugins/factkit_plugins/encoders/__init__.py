"""Encoders: from claim and evidence to node vectors."""
