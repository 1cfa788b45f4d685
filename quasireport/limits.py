"""The largest jobs that are accepted. Each is set well above what analysts bring."""

MAX_PREDICTORS = 200
MAX_CANDIDATES = 16 * MAX_PREDICTORS  # the standard catalogue offers a predictor up to 16 transforms
MAX_FACTOR_LEVELS = 200
MAX_COEFFICIENTS = 1_000
MAX_LISTED_MODELS = 500_000
MAX_BEST_MODELS = 10_000
MAX_DEGREE = 20
MAX_EXPRESSION_LENGTH = 50_000
MAX_EXPRESSION_DEPTH = 100
MAX_OPERATIONS = 500
MAX_FORMULAS = 500
