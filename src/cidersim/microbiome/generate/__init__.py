"""Cohorts with a planted cause. Imports nothing else from the package."""

from cidersim.microbiome.generate.cohort import CONDITIONS, Twins, draw_twins
from cidersim.microbiome.generate.design import WEEKS_PER_VISIT, CohortDesign
from cidersim.microbiome.generate.schedule import Schedule

__all__ = ["CONDITIONS", "WEEKS_PER_VISIT", "CohortDesign", "Schedule", "Twins", "draw_twins"]
