# Writes r_diagnostics.json. Run it in this folder: Rscript r_diagnostics.R
suppressMessages({library(jsonlite); library(lmtest); library(car); library(tseries)})

plots <- read.csv("../frozen/plots.csv")
steam <- read.csv("../../quasireport/datasets/steam.csv")
figures <- function(test) unname(c(test$statistic, test$p.value))

describe <- function(m) {
  w <- if (is.null(weights(m))) rep(1, nobs(m)) else weights(m)
  # A weighted fit is tested as the unweighted fit of its rows times the roots of their weights.
  x <- model.matrix(m)
  wx <- x * sqrt(w)
  wy <- model.response(model.frame(m)) * sqrt(w)
  whitened <- lm(wy ~ 0 + wx)
  powers <- cbind(fitted(m)^2, fitted(m)^3) * sqrt(w)
  added <- anova(whitened, lm(wy ~ 0 + wx + powers))
  others <- x[, colnames(x) != "(Intercept)"]
  inflation <- if (attr(terms(m), "intercept")) as.matrix(vif(m))
  list(
    unequal_variance = figures(if (is.null(weights(m)) && ncol(others) < ncol(x)) bptest(m) else bptest(whitened, ~others)),
    normality = figures(jarque.bera.test(resid(whitened))),
    functional_form = if (is.null(weights(m))) figures(resettest(m)) else c(added$F[2], added$`Pr(>F)`[2]),
    autocorrelation = figures(bgtest(whitened, order = 1, type = "F")),
    durbin_watson = unname(dwtest(whitened)$statistic),
    vif = if (!is.null(inflation)) unname(if (ncol(inflation) == 1) inflation[, 1] else inflation[, 3]^2),
    leverage = unname(hatvalues(m)),
    cooks_distance = unname(cooks.distance(m)),
    studentised = unname(rstudent(m)),
    quantile = unname(qqnorm(rstudent(m), plot.it = FALSE)$x)
  )
}

write_json(list(
  steam = describe(lm(steam ~ sqrt(temperature) + I(working_days^2), steam)),
  factor = describe(lm(crop ~ soil + log(dose) + rain, plots)),
  weighted = describe(lm(crop ~ soil + log(dose) + rain, plots, weights = area)),
  polynomial = describe(lm(crop ~ poly(dose, 3, raw = TRUE) + rain + area, plots)),
  no_intercept = describe(lm(crop ~ 0 + dose + rain, plots))
), "r_diagnostics.json", digits = I(12), auto_unbox = TRUE, null = "null")
