# Rscript r_terms.R > r_terms.json
suppressMessages({library(car); library(emmeans); library(lmerTest); library(sandwich); library(survey); library(survival)})
d <- read.csv("unbalanced.csv", stringsAsFactors = TRUE)

tests <- function(table) {
  table <- table[rownames(table) != "Residuals", ]
  statistic <- if ("Chisq" %in% names(table)) table$Chisq / table[[grep("^[Dd]f$", names(table))]] else table[[grep("^F", names(table))]]
  list(term = rownames(table), f = statistic, p = table[[ncol(table)]])
}
figures <- function(grid) {
  found <- as.data.frame(summary(grid, infer = TRUE))
  column <- function(pattern) found[[grep(pattern, names(found))[1]]]
  list(estimate = column("^(emmean|estimate|prob|odds.ratio|ratio)$"), lower = column("^lower|LCL"), upper = column("^upper|UCL"), p = found$p.value)
}
# revpairwise lists b - a, c - a, c - b.
compared <- function(grid, ...) figures(contrast(grid, "revpairwise", adjust = "tukey", ...))
of_a <- function(model, ...) suppressMessages(emmeans(model, ~a, weights = "proportional", ...))
case <- function(model, anova, ...) list(tests = tests(anova), means = figures(of_a(model, ...)), pairs = compared(of_a(model, ...), type = "response"))

plain <- lm(y ~ a * b + x, d)
weighted <- lm(y ~ a + b + x, d, weights = w)
clustered <- vcovCL(plain, ~g, type = "HC1")
logistic <- glm(ill ~ a * b + x, binomial, d, control = list(epsilon = 1e-12))
counts <- glm(visits ~ a * b + x, poisson, d, control = list(epsilon = 1e-12))
mixed <- lmer(y ~ a * b + x + (1 | g), d)
sampled <- svyglm(y ~ a * b + x, svydesign(~1, weights = ~w, data = d))
cox <- coxph(Surv(months, ended) ~ a * b + x, d)
curve <- lm(y ~ z + I(z^2), d)
b <- coef(curve)[2:3]; v <- vcov(curve)[2:3, 2:3]; t2 <- qt(0.975, df.residual(curve))^2

cat(jsonlite::toJSON(digits = 10, auto_unbox = TRUE, list(
  plain = case(plain, Anova(plain)),
  cells = list(means = figures(emmeans(plain, ~ a | b)), pairs = compared(emmeans(plain, ~ a | b))),
  three_way = list(tests = tests(Anova(lm(y ~ a * b * x + poly(z, 2), d)))),
  weighted = list(tests = tests(Anova(weighted)), pairs = compared(of_a(weighted))),
  hc3 = case(plain, Anova(plain, white.adjust = "hc3"), vcov. = vcovHC(plain, "HC3")),
  clustered = list(tests = tests(Anova(plain, vcov. = clustered))[c("term", "f")], pairs = compared(of_a(plain, vcov. = clustered, df = 14))),
  logistic = list(tests = tests(Anova(logistic, test.statistic = "Wald")), pairs = compared(of_a(logistic), type = "response")),
  risks = sapply(levels(d$a), function(level) mean(predict(logistic, transform(d, a = level), type = "response"))),
  counts = list(tests = tests(Anova(counts, test.statistic = "Wald")), pairs = compared(of_a(counts), type = "response")),
  mixed = modifyList(case(mixed, Anova(mixed), lmer.df = "satterthwaite"), list(tests = list(p = NULL), df = anova(mixed, type = 2)$DenDF)),
  sampled = list(tests = tests(Anova(sampled, test.statistic = "F"))),
  cox = list(tests = tests(Anova(cox, test.statistic = "Wald")), pairs = compared(of_a(cox), type = "response")),
  fieller = sort(Re(polyroot(c(b[1]^2 - t2 * v[1, 1], 4 * (b[1] * b[2] - t2 * v[1, 2]), 4 * (b[2]^2 - t2 * v[2, 2])))))
)), "\n")
