name: threshold
file: threshold.py  # beside this file
function: surface
formula: β · X · 1[T > 1]  # optional: shown in the report
