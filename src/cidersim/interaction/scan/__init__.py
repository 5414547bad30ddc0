"""Every TF–target pair of a user's own cohort, ranked by one method."""

from cidersim.interaction.scan.run import scan

__all__ = ["scan"]
