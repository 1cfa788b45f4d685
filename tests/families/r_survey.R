# Makes r_survey.json from claims.csv: Rscript r_survey.R
library(survey)
d <- read.csv("claims.csv")
d$w <- (137 * d$copies + d$age) * ifelse(d$lapsed == "yes", 1, 6)
d$event <- 1 * (d$lapsed == "yes")
designs <- list(rows = svydesign(~1, weights = ~w, data = d), brokers = svydesign(~broker, weights = ~w, data = d))
exact <- glm.control(epsilon = 1e-14, maxit = 200)
figures <- function(f) list(
  estimate = unname(coef(f)), std_error = unname(SE(f)), p = unname(coef(summary(f))[, 4]),
  lower = unname(confint(f)[, 1]), upper = unname(confint(f)[, 2])
)
fits <- lapply(designs, function(design) lapply(list(
  gaussian = svyglm(years ~ region + age + log(value), design),
  binomial = svyglm(event ~ region + age + log(value), design, family = quasibinomial(), control = exact),
  poisson = svyglm(claims ~ region + age + log(value) + offset(log(years)), design, family = quasipoisson(),
                   control = exact)
), figures))
writeLines(jsonlite::toJSON(fits, digits = 12, pretty = TRUE), "r_survey.json")
