# Writes r_lmrob.json: small contaminated tables with small factor levels, and lmrob's fit to each.
# Run it in this folder: Rscript r_lmrob.R
suppressMessages({library(jsonlite); library(robustbase)})

one <- function(seed) {
  set.seed(seed)
  n <- sample(30:60, 1)
  small <- rep(c("c", "d", "e"), sample(2:5, 3, replace = TRUE))
  table <- data.frame(
    g = sample(c(small, rep_len(c("a", "b"), n - length(small)))), x = round(rnorm(n), 2), z = round(runif(n, 0, 4), 2)
  )
  table$y <- with(table, 1 + 2 * x - z + 3 * match(g, letters) + rnorm(n))
  spoiled <- sample(n, round(n * runif(1, 0.1, 0.3)))
  table$y[spoiled] <- table$y[spoiled] + runif(length(spoiled), 6, 25) * if (seed %% 3) 1 else c(-1, 1)[1 + spoiled %% 2]
  if (seed %% 2) table$x[spoiled] <- table$x[spoiled] - 5
  table$y <- round(table$y, 2)
  fit <- suppressWarnings(lmrob(y ~ g + x + z, table, k.max = 2000, max.it = 500))
  list(table = as.list(table), scale = fit$scale, coefficients = unname(coef(fit)))
}
write_json(lapply(1:24, one), "r_lmrob.json", digits = 10, auto_unbox = TRUE)
