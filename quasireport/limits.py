"""The largest jobs that are accepted. Each is set well above what analysts bring."""

MAX_PREDICTORS = 200
MAX_CANDIDATES = 2_000
MAX_FACTOR_LEVELS = 200
MAX_COEFFICIENTS = 1_000
MAX_LISTED_MODELS = 500_000
MAX_BEST_MODELS = 10_000
MAX_DEGREE = 20
