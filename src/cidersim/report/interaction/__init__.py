"""The interaction benchmark's report."""

from .contents import answer, curves, sections

__all__ = ["answer", "curves", "sections"]
