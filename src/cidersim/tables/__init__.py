"""Reading and normalising users’ tables."""
