# Makes r_lmer.json from pupils.csv, which is synthetic: Rscript r_lmer.R
d <- read.csv("pupils.csv")
exact <- lme4::lmerControl("bobyqa", optCtrl = list(rhoend = 1e-11), check.conv.singular = "ignore")
figures <- function(formula, weighted = FALSE) {
  d$w <- if (weighted) d$precision else 1
  model <- as.formula(formula)
  f <- lmerTest::lmer(model, d, weights = w, control = exact)
  ml <- lme4::lmer(model, d, weights = w, REML = FALSE, control = exact)
  table <- coef(summary(f))
  parts <- as.data.frame(lme4::VarCorr(f))
  schools <- as.data.frame(lme4::ranef(f))
  schools <- schools[schools$grpvar == "school", ]
  list(
    formula = formula, weighted = weighted, terms = rownames(table),
    estimate = table[, 1], std_error = table[, 2], df = table[, 3], p = table[, 5],
    sd = parts$sdcor[is.na(parts$var2)], correlation = I(parts$sdcor[!is.na(parts$var2)]),
    loglik = c(logLik(ml)), aic = AIC(ml), bic = BIC(ml), area = unlist(anova(f)["area", 4:6]),
    effects = schools$condval, effect_sd = schools$condsd,
    known = fitted(f)[1:8], new = predict(f, re.form = NA)[1:8], leverage = hatvalues(f)[1:8]
  )
}
fits <- list(
  intercept = figures("score ~ area + size + hours + (1 | school)"),
  slope = figures("score ~ area + size + hours + (hours | school)"),
  nested = figures("score ~ area + size + hours + (1 | school/room)"),
  outer_slope = figures("score ~ area + size + hours + (hours | school) + (1 | class)"),
  inner_slope = figures("score ~ area + size + hours + (1 | school) + (hours | class)"),
  weighted = figures("score ~ area + size + hours + (hours | school) + (1 | class)", TRUE),
  zero = figures("flat ~ area + size + hours + (1 | school)")
)
writeLines(jsonlite::toJSON(fits, digits = 9, auto_unbox = TRUE), "r_lmer.json")
