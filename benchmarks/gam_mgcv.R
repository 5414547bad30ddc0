# Fit CIDER's GAM with mgcv, one pair at a time.
#   Rscript gam_mgcv.R FOLDER OUT
# FOLDER holds tfs.tsv, tgs.tsv, trait.tsv and perhaps covariates.tsv (samples by columns, no
# header), and pairs.tsv (a TF's and a target's column, counted from 0). OUT gets a row per pair.
suppressMessages(library(mgcv))
arguments <- commandArgs(trailingOnly = TRUE)
path <- function(name) file.path(arguments[1], paste0(name, ".tsv"))
read <- function(name) as.matrix(read.delim(path(name), header = FALSE))
tfs <- read("tfs")
tgs <- read("tgs")
t <- read("trait")[, 1]
pairs <- read("pairs") + 1
covariates <- if (file.exists(path("covariates"))) read("covariates")

fit_pair <- function(pair) {
  x <- tfs[, pair[1]]
  y <- tgs[, pair[2]]
  kx <- min(5, length(unique(x)))
  kt <- min(5, length(unique(t)))
  model <- y ~ s(x, k = kx) + s(t, k = kt) + ti(x, t, k = c(kx, kt))
  if (!is.null(covariates)) {
    adjustment <- cbind(covariates, covariates * x, covariates * t)
    model <- update(model, . ~ . + adjustment)
  }
  started <- proc.time()[["user.self"]]
  fit <- gam(model, method = "REML")
  term <- summary(fit)$s.table[3, ]
  seconds <- proc.time()[["user.self"]] - started
  # summary() takes fit$R for a square root of X'X, which it is not with under 25 samples.
  X <- model.matrix(fit)
  root_error <- max(abs(crossprod(fit$R) - crossprod(X))) / max(crossprod(X))
  fit$R <- X
  c(
    edf = term[["edf"]], F = term[["F"]], p = term[["p-value"]], reml = fit$gcv.ubre[[1]],
    root_error = root_error, p_repaired = summary(fit)$s.table[3, "p-value"],
    first_fitted = fitted(fit)[[1]], seconds = seconds
  )
}

invisible(replicate(3, fit_pair(pairs[1, ]))) # so that no timed fit pays for loading or compiling
write.table(signif(base::t(apply(pairs, 1, fit_pair)), 8), arguments[2],
  sep = "\t", quote = FALSE, row.names = FALSE
)
