"""The limits at which evidence becomes a finding. Those of the checks' sizes are with the families' checks."""

from quasireport.families.common.checks import Check

# Resampling

FEWEST_UNITS = 5
"""The rows, groups or blocks that a bootstrap needs."""
FEWEST_DF_TO_VALIDATE = 5
"""With fewer residual degrees of freedom, held-out errors say more about the missing row than about the model."""
LEAST_R2 = 0.005
"""A held-out R², or a gain in it, that is worth a reviewer's time."""
EXPLODED_R2 = -100
"""Below it, held-out errors are ten times those of a constant."""
WILD_PREDICTION = 0.5
"""A prediction is wild when it leaves the response's range by this share of that range."""
ROUGH_AUC, ROUGH_SHARE = 0.8, {"squared": 0.5, "deviance": 0.5, "absolute": 0.3}
"""Below these, single cases are predicted poorly. Half of the variation comes to about 30% of the absolute error."""
SHAPE_AGREEMENT = 0.5
"""A curve is unstable if a smaller share of the bootstrap replicates bend its way."""
LEAST_WIDTH, WIDTH_FOR_FEW_ROWS = 1.12, 2.0
"""The interval that includes selection is at least so many times the usual one, plus the second figure over the
residual degrees of freedom. The replicates' own spread is noisy, and falls short in small samples."""

# Rows that decide the model

COOKS_LIMIT = 1.0
NOTICEABLE_DISTANCE = 0.1
"""Outliers that move the fit by less than this Cook's distance are not worth a new search."""
LARGEST_GROUP, ROWS_PER_MEMBER = 5, 10
CLEAR_LEAD, LEAD_LEFT = 4.0, 0.25
"""A lead in AIC that is evidence of curvature, and the share of it that is left without the rows that carry it."""
OTHER_BEND = 0.1
"""A change in a term's signed nonlinearity that makes it another choice."""

# Other models, after Burnham and Anderson
SUPPORTED, FARTHEST_TIE = 2, 10
"""In AIC behind the best: up to the first a model has substantial support, and beyond the second almost none."""

# Curves

STEEP = 0.3
"""Above this nonlinearity, one slope is no fair summary of a curve."""
SMALL_SHARE, SERIOUS_SHARE = 0.02, 0.1
"""Of the residual variation, that a second term explains."""
FEWEST_ON_A_SIDE = 5
"""The rows on each side of a turn that is to be believed."""

# Series and groups

SHORTEST_SERIES, ENOUGH_GROUPS = 12, 30
WITHIN_BETWEEN_GAP = 0.25
"""A clear difference between groups is a finding only if it is this share of the effect within them."""
RANDOM_WALK = 40
"""Length times Durbin–Watson, which a random walk exceeds about once in a hundred. Each term adds 10 for residuals."""
STEADY_TREND = 0.7
"""The correlation with time of a column that trends."""

# Severity

SERIOUS_SIZE: dict[Check, float] = {"functional_form": 0.25, "autocorrelation": 0.5, "overdispersion": 2.0}
IDENTITY_R2 = 0.9999
"""Above it, several predictors may be what the response was computed from."""
HONEST_R2 = 0.99
"""Up to this R², one honest predictor may explain the response, as a fish's length does its weight."""
DOWN_WEIGHTED_SHARE = 0.05
"""A robust fit that sets more of the rows aside gets a caution."""
REMOVED_SHARE = {"serious": 0.3, "caution": 0.1, "note": 0.02}
POOR_OVERLAP = {"propensity": {"serious": 0.95, "caution": 0.2}, "explained": {"serious": 0.99, "caution": 0.8}}
"""By the measure of how far the adjusters determine the subject of a study."""
MANY_DF = 50
"""From about here on, estimates are close to normal even if the errors are not."""
