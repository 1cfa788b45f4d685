# Makes claims.csv and r_glm.json: Rscript r_glm.R
library(MASS)
library(sandwich)
set.seed(16)
n <- 240
d <- data.frame(age = sample(18:80, n, TRUE), value = round(rlnorm(n, 9, 0.7)),
                region = sample(c("east", "north", "west"), n, TRUE), years = round(runif(n, 0.2, 4), 2),
                copies = sample(1:4, n, TRUE), broker = rep(1:30, each = 8))
eta <- 0.8 * (log(d$value) - 9) - 0.02 * (d$age - 45) + 0.5 * (d$region == "west")
d$lapsed <- ifelse(runif(n) < plogis(eta), "yes", "no")
d$claims <- rpois(n, d$years * exp(eta))
d$calls <- rnbinom(n, mu = d$years * exp(eta + 0.5), size = 1.5)
write.csv(d, "claims.csv", row.names = FALSE)

exact <- glm.control(epsilon = 1e-14, maxit = 200)
right <- ~ region + age + log(value)
fits <- list(
  binomial = glm(update(right, lapsed == "yes" ~ .), binomial, d, control = exact),
  weighted = glm(update(right, lapsed == "yes" ~ .), binomial, d, weights = copies, control = exact),
  poisson = glm(update(right, claims ~ . + offset(log(years))), poisson, d, control = exact),
  overdispersed = glm(update(right, calls ~ . + offset(log(years))), poisson, d, control = exact),
  negative = glm.nb(update(right, calls ~ . + offset(log(years))), d, control = glm.control(1e-12, 200))
)
figures <- function(f) list(
  coefficients = unname(coef(f)), errors = unname(sqrt(diag(vcov(f)))), p = unname(coef(summary(f))[, 4]),
  aic = AIC(f), bic = BIC(f), explained = 1 - f$deviance / f$null.deviance, fitted = unname(fitted(f)[1:5]),
  leverage = unname(hatvalues(f)[1:5]), cooks = unname(cooks.distance(f)[1:5]),
  HC3 = unname(sqrt(diag(vcovHC(f, "HC3")))), cluster = unname(sqrt(diag(vcovCL(f, d$broker, type = "HC1"))))
)
writeLines(jsonlite::toJSON(lapply(fits, figures), digits = 12, auto_unbox = TRUE, pretty = TRUE), "r_glm.json")
