"""`factkit report`: a page of results."""
