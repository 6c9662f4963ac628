"""From claims and documents to cited verdicts."""
