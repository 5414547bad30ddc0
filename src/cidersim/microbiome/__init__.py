"""The microbiome study: cohorts with planted causes, and the pipeline that they test."""
