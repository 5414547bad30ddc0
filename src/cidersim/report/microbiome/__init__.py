"""The microbiome study's report."""

from .contents import answer, curves, sections

__all__ = ["answer", "curves", "sections"]
