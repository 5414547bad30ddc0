"""CIDER-GAM: mgcv's `gam(TG ~ s(X) + s(T) + ti(X, T), method="REML")` for every pair at once.

margins → design → search (on reml) → wald → tail; `method` runs them in that order.
"""

from cidersim.interaction.methods.cider_gam.method import CiderGam

__all__ = ["CiderGam"]
