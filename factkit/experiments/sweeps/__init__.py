"""`factkit sweep`: variants by seeds, and what their differences are worth."""
