# Makes the synthetic table outcomes.csv, and r_outcomes.json from it: Rscript r_outcomes.R
suppressMessages({library(MASS); library(mgcv); library(sandwich); library(survey)})
set.seed(4)
n <- 240
d <- data.frame(x = round(runif(n, 0, 4), 2), site = sample(c("a", "b", "c"), n, TRUE), clinic = rep(1:40, 6))
eta <- 0.7 * d$x - 1.5 + 0.5 * (d$site == "b")
d$tested <- sample(20:30, n, TRUE)
d$dead <- rbinom(n, d$tested, plogis(eta + rnorm(n, 0, 0.6)))
d$share <- round(pmin(pmax(plogis(eta) + rnorm(n, 0, 0.2), 0), 1), 3)
d$years <- round(runif(n, 0.5, 2), 2)
d$cost <- round(rTweedie(d$years * exp(4 + eta), p = 1.4, phi = 20), 2)
d$rating <- findInterval(eta + rlogis(n), c(-1.5, -0.5, 0.8, 2)) + 1
d$weight <- round(runif(n, 1, 9), 1)
write.csv(d, "outcomes.csv", row.names = FALSE, quote = FALSE)

exact <- glm.control(epsilon = 1e-14, maxit = 200)
errors <- function(v) unname(sqrt(diag(v)))
figures <- function(f, v = vcov(f)) list(coefficients = unname(coef(f)), errors = errors(v))
design <- svydesign(~clinic, weights = ~weight, data = d)

trials <- glm(cbind(dead, tested - dead) ~ site + x, binomial, d, control = exact)
share <- glm(share ~ site + x, quasibinomial, d, control = exact)
average <- function(b) diff(sapply(c(1, 3), function(at) mean(plogis(cbind(model.matrix(share)[, 1:3], at) %*% b))))
gradient <- apply(diag(4) * 1e-6, 1, function(h) (average(coef(share) + h) - average(coef(share) - h)) / 2e-6)

profile <- function(p) {
  f <- glm(cost ~ site + x + offset(log(years)), statmod::tweedie(p, 0), d, control = exact)
  best <- optimize(function(s) -2 * sum(ldTweedie(d$cost, fitted(f), p, exp(s))[, 1]), c(0, 6), tol = 1e-9)
  list(fit = f, loss = best$objective, phi = exp(best$minimum))
}
power <- round(optimize(function(p) profile(p)$loss, c(1.1, 1.9), tol = 1e-7)$minimum, 4)
cost <- profile(power)

rating <- polr(factor(rating) ~ site + x, d, Hess = TRUE, control = list(reltol = 1e-14))
surveyed <- svyolr(factor(rating) ~ site + x, design, control = list(reltol = 1e-14))

# The score test of proportional odds, from numerical derivatives of the model with slopes for each threshold.
X <- model.matrix(~ site + x, d)
shares <- function(b) t(apply(cbind(0, plogis(X %*% matrix(b, 4)), 1), 1, diff))
at <- as.vector(rbind(rating$zeta, matrix(-coef(rating), 3, 4)))
slopes <- apply(diag(16) * 1e-6, 1, function(h) (shares(at + h) - shares(at - h)) / 2e-6)
score <- colSums(slopes * as.vector(outer(d$rating, 1:5, "==") / shares(at)))

writeLines(jsonlite::toJSON(list(
  trials = c(figures(trials), aic = AIC(trials), bic = BIC(trials)),
  quasi = figures(update(trials, family = quasibinomial)),
  trials_survey = figures(svyglm(I(dead / tested) ~ site + x, svydesign(~clinic, weights = ~I(weight * tested), data = d), family = quasibinomial)),
  share = c(figures(share, vcovHC(share, "HC3")), points = 100 * average(coef(share)),
            points_error = 100 * sqrt(drop(gradient %*% vcovHC(share, "HC3") %*% gradient))),
  cost = c(figures(cost$fit), power = power, aic = cost$loss + 2 * 6, zeros = mean(exp(-fitted(cost$fit)^(2 - power) / (cost$phi * (2 - power))))),
  rating = list(coefficients = unname(coef(rating)), errors = errors(vcov(rating))[1:3], zeta = unname(rating$zeta), aic = AIC(rating),
                bic = BIC(rating), shares = unname(fitted(rating)[1:3, ]), clustered = errors(vcovCL(rating, d$clinic, type = "HC1"))[1:3],
                parallel = drop(score %*% solve(crossprod(slopes / sqrt(as.vector(shares(at)))), score))),
  rating_survey = list(coefficients = unname(coef(surveyed))[1:3], errors = errors(vcov(surveyed))[1:3])
), digits = 12, auto_unbox = TRUE), "r_outcomes.json")
