# Rscript r_comparison.R, in this folder. Hald's cement data come with MASS.
library(jsonlite)
library(sandwich)
cement <- MASS::cement
subsets <- unlist(lapply(1:4, function(k) combn(paste0("x", 1:4), k, paste, collapse = " + ")))
formulas <- paste("y ~", c("1", subsets))
fits <- lapply(formulas, lm, data = cement)
k <- sapply(fits, function(m) attr(logLik(m), "df"))
aicc <- sapply(fits, AIC) + 2 * k * (k + 1) / (nrow(cement) - k - 1)
weight <- exp(-(aicc - min(aicc)) / 2)
weight <- weight / sum(weight)
averaged <- sapply(paste0("x", 1:4), function(x) {
  used <- sapply(fits, function(m) x %in% names(coef(m)))
  b <- ifelse(used, sapply(fits, function(m) coef(m)[x]), 0)
  v <- ifelse(used, sapply(fits, function(m) diag(vcov(m))[x]), 0)
  mean <- sum(weight * b)
  c(slope = mean, std_error = sqrt(sum(weight * (v + (b - mean)^2))), importance = sum(weight[used]))
})

plots <- read.csv("../frozen/plots.csv")
plots$site <- (seq_len(nrow(plots)) - 1) %/% 5
small <- lm(crop ~ dose + rain, plots)
large <- lm(crop ~ dose + rain + I(dose^2) + soil, plots)
added <- setdiff(names(coef(large)), names(coef(small)))
wald <- function(v) drop(coef(large)[added] %*% solve(v[added, added], coef(large)[added])) / length(added)

write_json(list(
  cement = cement, formulas = formulas, aicc = aicc, bic = sapply(fits, BIC), weight = weight,
  slope = averaged["slope", ], std_error = averaged["std_error", ], importance = averaged["importance", ],
  prediction = drop(sapply(fits, fitted) %*% weight),
  anova = unlist(anova(small, large)[2, c("F", "Pr(>F)")]),
  hc3 = wald(vcovHC(large, "HC3")), cluster = wald(vcovCL(large, cluster = plots$site, type = "HC1"))
), "r_comparison.json", digits = NA, auto_unbox = TRUE)
