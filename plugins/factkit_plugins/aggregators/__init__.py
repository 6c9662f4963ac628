"""Aggregators: from node vectors to scores."""
