# Writes panel.csv and r_sandwich.json. Run it in this folder: Rscript r_sandwich.R
suppressMessages({library(jsonlite); library(sandwich); library(lmtest); library(MASS)})

# Seven series of unequal lengths, in no order.
set.seed(1)
panel <- do.call(rbind, lapply(1:7, function(g) {
  n <- 8 + 2 * g
  x <- cumsum(rnorm(n)) + g
  data.frame(firm = letters[g], year = 2000 + 1:n, x = x, w = runif(n, 0.5, 3),
             y = x + rnorm(1) + as.numeric(arima.sim(list(ar = 0.6), n)))
}))
panel[3:5] <- round(panel[3:5], 3)
panel <- panel[sample(nrow(panel)), ]
write.csv(panel, "panel.csv", row.names = FALSE)

errors <- function(v) unname(sqrt(diag(v)))
clustered <- function(m) errors(vcovCL(m, cluster = panel$firm, type = "HC1"))
# Bartlett's weights between the rows of one firm, and none between firms.
within <- function(m, lags) {
  near <- pmax(1 - abs(outer(panel$year, panel$year, "-")) / (lags + 1), 0) * outer(panel$firm, panel$firm, "==")
  errors(sandwich(m, meat. = t(estfun(m)) %*% near %*% estfun(m) / nrow(panel)))
}
plain <- lm(y ~ x, panel)
weighted <- lm(y ~ x, panel, weights = w)
huber <- rlm(y ~ x, panel, acc = 1e-12, maxit = 200)
by_year <- function(m) errors(vcovPL(m, cluster = panel$firm, order.by = panel$year, lag = 2, adjust = FALSE))

write_json(list(
  cluster = clustered(plain),
  cluster_weighted = clustered(weighted),
  cluster_effects = clustered(lm(y ~ firm + x, panel)),
  cluster_huber = clustered(huber),
  cluster_p = unname(coeftest(plain, vcovCL(plain, cluster = panel$firm), df = 6)[, 4]),
  within = within(plain, 2),
  within_weighted = within(weighted, 2),
  within_huber = within(huber, 2),
  by_year = by_year(plain)
), "r_sandwich.json", digits = I(12))
