# Makes r_gamma.json from claims.csv: Rscript r_gamma.R
d <- read.csv("claims.csv")
exact <- glm.control(epsilon = 1e-14, maxit = 200)
plain <- glm(value ~ region + age + log1p(claims), Gamma("log"), d, control = exact)
figures <- function(f) list(
  coefficients = unname(coef(f)), errors = unname(sqrt(diag(vcov(f)))), p = unname(coef(summary(f))[, 4]),
  aic = AIC(f), bic = BIC(f), explained = 1 - f$deviance / f$null.deviance, fitted = unname(fitted(f)[1:5]),
  cooks = unname(cooks.distance(f)[1:5]), HC3 = unname(sqrt(diag(sandwich::vcovHC(f, "HC3"))))
)
fits <- list(plain = plain, weighted = update(plain, weights = copies))
writeLines(jsonlite::toJSON(lapply(fits, figures), digits = 12, auto_unbox = TRUE), "r_gamma.json")
