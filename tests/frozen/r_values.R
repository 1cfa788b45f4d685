# Writes r_values.json and plots.csv. Run it in this folder: Rscript r_values.R
suppressMessages({library(jsonlite); library(sandwich); library(MASS); library(robustbase)})

set.seed(11)
n <- 60
plots <- data.frame(
  dose = round(runif(n, 1, 40), 2),
  rain = round(runif(n, 200, 900)),
  soil = sample(c("clay", "loam", "sand"), n, replace = TRUE),
  area = round(runif(n, 0.5, 4), 1)
)
plots$crop <- round(with(plots, 8 + 3 * log(dose) + 0.01 * rain + 2 * (soil == "loam") + rnorm(n) / sqrt(area)), 3)
write.csv(plots, "plots.csv", row.names = FALSE)
new <- data.frame(dose = c(2, 30), rain = c(300, 800), soil = c("sand", "loam"), area = c(1, 3))

describe <- function(m, ...) list(
  estimate = unname(coef(m)), std_error = unname(sqrt(diag(vcov(m)))), p = unname(summary(m)$coefficients[, 4]),
  r2 = summary(m)$r.squared, adj_r2 = summary(m)$adj.r.squared, aic = AIC(m), bic = BIC(m),
  hc3 = unname(sqrt(diag(vcovHC(m, "HC3")))),
  hac3 = unname(sqrt(diag(NeweyWest(m, lag = 3, prewhite = FALSE)))),
  cooks = unname(cooks.distance(m)),
  prediction = unname(predict(m, new, interval = "prediction", ...))
)
loam_first <- transform(plots, soil = relevel(factor(soil), "loam"))
degrees <- lapply(1:4, function(d) lm(crop ~ poly(dose, d), plots))

write_json(list(
  new = new,
  plain = describe(lm(crop ~ soil + log(dose) + rain, plots)),
  weighted = describe(lm(crop ~ soil + log(dose) + rain, plots, weights = area), weights = new$area),
  loam_first = describe(lm(crop ~ soil + log(dose) + rain, loam_first)),
  log_response = describe(lm(log(crop) ~ soil + log(dose) + rain, plots)),
  no_intercept = describe(lm(crop ~ 0 + dose + rain, plots)),
  interaction = describe(lm(crop ~ dose * rain, plots)),
  degree_aic = sapply(degrees, AIC),
  degree_loo = sapply(degrees, function(m) mean((resid(m) / (1 - hatvalues(m)))^2)),
  lmrob = unname(coef(lmrob(crop ~ soil + log(dose) + rain, transform(plots, crop = crop + 30 * (seq_len(n) <= 6)))))
), "r_values.json", digits = NA, auto_unbox = TRUE)
