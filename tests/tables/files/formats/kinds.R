# Writes kinds.rds and workspace.rda.
kinds <- data.frame(
  n = c(1L, NA, 3L), ok = c(TRUE, NA, FALSE), site = c("Kōbe", NA, "NA"),
  dose = factor(c("lo", "hi", NA), c("lo", "mid", "hi"), ordered = TRUE), arm = factor(c("z", "a", "z"), c("z", "a")),
  day = as.Date(c("2024-01-31", NA, "1960-02-01")), at = as.POSIXct("2024-07-01 09:30", tz = "Asia/Tokyo"),
  wait = as.difftime(c(30, 1, 2), units = "hours"), run = 1:3, row.names = c("ann", "bo", "cy")
)
kinds$z <- scale(1:3)
saveRDS(kinds, "kinds.rds", compress = "xz")
other <- data.frame(x = 1:4, y = c(2, 4, 5, 9))
fit <- lm(y ~ x, other)
save(kinds, other, fit, file = "workspace.rda", compress = "bzip2", version = 2)
