# Makes follow_up.csv, sets.csv and r_partial.json: Rscript r_partial.R
library(survival)
set.seed(25)
n <- 240
d <- data.frame(age = round(runif(n, 30, 80)), dose = round(rlnorm(n), 2), arm = sample(c("a", "b", "c"), n, TRUE),
                clinic = sample(30, n, TRUE), copies = sample(3, n, TRUE), inflation = round(runif(n, 50, 300)))
# Age matters early and not late, and whole months tie many events.
lasts <- rweibull(n, 1.2 + (d$age - 30) / 40, 30 * exp(-0.3 * log(d$dose) + 0.015 * (55 - d$age) + 0.4 * (d$arm == "b")))
leaves <- runif(n, 2, 70)
d$months <- ceiling(pmin(lasts, leaves))
d$died <- as.integer(lasts <= leaves)
write.csv(d, "follow_up.csv", row.names = FALSE)

exact <- coxph.control(eps = 1e-12, toler.chol = 1e-13, iter.max = 50)
model <- Surv(months, died) ~ arm + age + log(dose)
figures <- function(f) {
  risks <- summary(survfit(f, d[1:4, ], conf.type = "log-log"), times = 24)
  list(coefficients = unname(coef(f)), errors = unname(sqrt(diag(vcov(f)))), loglik = f$loglik, aic = AIC(f),
       bic = BIC(f), concordance = concordance(f)$concordance, martingale = unname(resid(f)[1:6]),
       risk = 1 - c(risks$surv), lower = 1 - c(risks$upper), upper = 1 - c(risks$lower))
}
plain <- coxph(model, d, control = exact)
long <- d[rep(1:n, d$copies), ]
zph <- cox.zph(plain)$table
km <- summary(survfit(Surv(months, died) ~ 1, d), times = 24)
cox <- list(
  plain = figures(plain),
  copies = figures(coxph(model, long, control = exact)),
  inflation = figures(coxph(model, d, weights = inflation / mean(inflation), robust = TRUE, control = exact)),
  clinic = figures(coxph(model, d, cluster = clinic, control = exact))
)

s <- data.frame(set = rep(1:70, sample(2:7, 70, TRUE)))
s$dose <- round(rlnorm(nrow(s)) * rep(rlnorm(70), table(s$set)), 2)
s$smoker <- sample(c("no", "yes"), nrow(s), TRUE)
s$born <- 1950 + s$set %% 23
s$case <- rbinom(nrow(s), 1, plogis(0.8 * log(s$dose) + 0.6 * (s$smoker == "yes") + rnorm(70)[s$set] - 0.8))
s$region <- s$set %% 3
write.csv(s, "sets.csv", row.names = FALSE)
conditional <- function(f) list(
  coefficients = unname(coef(f)), errors = unname(sqrt(diag(vcov(f)))), loglik = f$loglik, aic = AIC(f)
)
writeLines(jsonlite::toJSON(list(
  cox = cox,
  zph = list(statistic = as.list(zph[, "chisq"]), p = as.list(zph[, "p"])),
  kaplan_meier = list(risk = 1 - km$surv, error = km$std.err,
                      pseudo = unname(1 - pseudo(survfit(Surv(months, died) ~ 1, d), times = 24)[1:8])),
  small_sets = conditional(clogit(case ~ smoker + log(dose) + strata(set), s, control = exact)),
  large_sets = conditional(clogit(case ~ smoker + log(dose) + strata(region), s, control = exact))
), digits = 12, auto_unbox = TRUE), "r_partial.json")
