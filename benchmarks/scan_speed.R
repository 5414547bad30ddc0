# CPU seconds of MatrixEQTL's interaction scan, for scan_speed.py: the quickest of three runs.
# Arguments: samples, TFs, targets, and how many top pairs to keep.
library(MatrixEQTL)
size <- as.numeric(commandArgs(trailingOnly = TRUE))
random_rows <- function(rows) {
  sliced <- SlicedData$new(matrix(rnorm(rows * size[1]), rows))
  sliced$ResliceCombined(1000)
  sliced
}
tfs <- random_rows(size[2])
targets <- random_rows(size[3])
trait <- random_rows(1)
scan_once <- function() {
  time <- system.time(suppressMessages(Matrix_eQTL_engine(
    tfs, targets, trait,
    output_file_name = NULL, pvOutputThreshold = size[4] / (size[2] * size[3]),
    useModel = modelLINEAR_CROSS, verbose = FALSE
  )))
  time[["user.self"]] + time[["sys.self"]]
}
cat("\n", min(replicate(3, scan_once())), "\n")
