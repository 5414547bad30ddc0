# A method as an external program: mgcv's own fit of the CIDER-GAM model, one pair at a time.
# Called as: Rscript mgcv.R INPUT_FOLDER OUTPUT_FILE
suppressPackageStartupMessages(library(mgcv))
paths <- commandArgs(trailingOnly = TRUE)
set.seed(as.integer(Sys.getenv("CIDERSIM_SEED")))

expression <- as.matrix(read.delim(file.path(paths[1], "expression.tsv"), row.names = 1))
trait <- read.delim(file.path(paths[1], "samples.tsv"))$trait
tfs <- readLines(file.path(paths[1], "tfs.txt"))
pairs <- expand.grid(tf = tfs, tg = setdiff(rownames(expression), tfs), stringsAsFactors = FALSE)

test_pair <- function(tf, tg) {
  x <- expression[tf, ]
  y <- expression[tg, ]
  fit <- gam(y ~ s(x, k = 5) + s(trait, k = 5) + ti(x, trait, k = 5), method = "REML")
  summary(fit)$s.table[3, c("p-value", "F")]
}
tests <- mapply(test_pair, pairs$tf, pairs$tg)

# mgcv gives p = 0 for many strong pairs at once, so F breaks those ties.
pairs$log10_p <- log10(pmax(tests[1, ], 1e-300))
pairs$score <- -pairs$log10_p + ifelse(tests[1, ] > 0, 0, tests[2, ])
write.table(pairs, paths[2], sep = "\t", quote = FALSE, row.names = FALSE)
