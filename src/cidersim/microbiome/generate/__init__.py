"""Cohorts with a planted cause. Imports nothing else from the package."""
