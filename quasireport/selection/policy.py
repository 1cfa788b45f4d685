"""Every penalty and guard of the recommendation. `benchmarks/ablation.py` shows what each one buys.

The recommendation minimises n ln RSS plus penalties. A penalty "in BIC units" is a multiple of `Policy.bic_unit`.
"""

import math
from dataclasses import dataclass

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.counts import CountRules


@dataclass(frozen=True, kw_only=True)
class Policy(CountRules):
    # Predictors
    column_penalty: float = 2.0
    """AIC's penalty for each column of a predictor that is in the model."""
    likelihood_column_penalty: float = 1.0
    """The same for a yes/no response or a count, whose rows say less, so that AIC would drop real effects."""
    large_sample_rows: float = math.exp(5)
    """Past this many rows, a predictor also pays ln(n / this), since an idle one can then be told from a weak one."""
    enough_rows: float = 5_000
    """Past this many rows anything is significant, so the BIC unit grows in proportion to n."""
    rare_level_rows: int = 5
    """A factor pays one BIC unit for each level with fewer rows, whose coefficient fits little but their errors."""
    gap_penalty: float = 0.05
    """What a predictor pays for each row that its missing values would cost the model."""
    least_gap: float = 0.01
    """A predictor whose missing values cost a smaller share of the rows pays nothing for them."""
    least_regained: float = 0.05
    """Predictors with gaps are left out only if that adds this share to the rows."""

    # Near-collinear predictors
    collinear_correlation: float = 0.98
    """A predictor with a higher rank correlation with an earlier one is near-collinear."""
    collinear_tolerance: float = 0.001
    """So is one whose tolerance, the share of its variance that the earlier ones leave, is below this."""
    collinear_penalty: float = 1.0
    """What a near-collinear predictor pays, in BIC units."""
    collinear_share: float = 0.05
    """A near-collinear predictor must also remove this share of the RSS, as it blurs the effects of the others."""
    bar_logarithms: bool = True
    """Whether a column that is the logarithm of another predictor stays out, so that its source takes the curve."""

    # Curves, in BIC units. The penalties rise with the freedom that a curve has.
    log_penalty: float = 0.7
    """For ln x."""
    power_penalty: float = 1.0
    """For √x, 1/x, x², or a transform that the analyst lists."""
    shifted_log_penalty: float = 1.5
    """For ln(x + c), where x starts at zero."""
    jump_penalty: float = 1.5
    """For a jump at zero."""
    quadratic_penalty: float = 2.0
    """For a quadratic in x or in ln x, or another pair of terms."""
    knot_penalty: float = 2.5
    """For each knot of a broken line."""
    free_log_values: float = 8
    """Beside ln y, ln x is free if x has more values than this, and so is a measurement rather than a code."""
    first_curve_penalty: float = 2.0
    """Leaving straight lines costs this times ln(numeric predictors), as some curve among many fits by chance."""
    small_sample_penalty: float = 60.0
    """Leaving straight lines also costs this divided by n."""

    # Which curves are candidates
    least_range: float = 1.2
    """A power or a logarithm needs this ratio of max to min. On a narrower range, as of years, it is a line."""
    least_range_for_log_knots: float = 5.0
    """A broken line in ln x needs this ratio."""
    piece_rows: int = 8
    """Each piece of a broken line, and each side of a jump, needs this many rows."""
    piece_share: float = 0.04
    """Each piece also needs this share of the rows."""
    knot_spacing: float = 0.16
    """Two knots lie this share of the rows or of the range apart, or they would make a step out of noise."""

    # A few rows must not decide
    few_rows: float = 0.005
    """The share of the rows that counts as a few. It is one row at least."""
    term_leverage: float = 0.35
    """A curve is no candidate if a few rows hold more of a term's sum of squares than this, and more than of x's."""
    bend_left: float = 0.4
    """A quadratic must keep this share of its bend without the few lowest or highest rows."""
    interaction_leverage: float = 0.5
    """An interaction is no candidate if a few rows hold this share of a column's sum of squares."""
    winsorise: bool = True
    """Whether the few largest residuals count as the next largest when scales are compared."""

    # Interactions
    interaction_penalty: float = 1.0
    """For each column of an interaction, in BIC units."""
    pair_search_penalty: float = 2.0
    """An interaction also pays this times ln(pairs tried), as in the risk inflation criterion."""
    most_interactions: int = 3
    """A model has no more interactions than this."""
    interacting_predictors: int = 8
    """Only this many of the strongest predictors are paired."""
    interacting_levels: int = 7
    """A factor with more levels than this takes no interaction."""
    interaction_columns: int = 8
    """An interaction has no more columns than this, so that a reader can take it in."""
    interaction_gain: float = 0.01
    """An interaction must remove this share of the leave-one-out error."""
    interaction_errors: float = 1.0
    """The error that an interaction removes must also exceed this many standard errors."""

    # The response's scale
    least_response_range: float = 2.0
    """Another scale needs this ratio of max to min, since on a narrower range every scale is much the same."""
    log_response_penalty: float = 1.0
    """For ln y, in BIC units."""
    root_response_penalty: float = 2.0
    """For √y, which is harder to explain."""
    root_share: float = 0.05
    """√y must also remove this share of the RSS."""
    root_zeros: float = 0.3
    """√y is not tried if this share of the responses are zero."""
    root_error: float = 0.98
    """√y must bring the absolute leave-one-out error below this multiple of the given scale's."""
    log_error: float = 0.08
    """ln y may raise the squared leave-one-out error, in the response's own units, by this share."""
    log_standard_errors: float = 0.4
    """ln y may raise that error further, if by less than this many standard errors."""
    log_error_limit: float = 0.5
    """ln y may never raise that error by more than this share."""
    log_trimmed: bool = True
    """Whether ln y may pass without the few rows on which the two scales differ most."""
    clear_lead: float = 0.2
    """√y is not tried where ln y passes and leads by this much for each row."""
    strong_lead: float = 1.0
    """ln y needs only as good an absolute error where it leads by this much for each row."""
    overwhelming_lead: float = 4.0
    """ln y needs no check where it leads by this much for each row."""
    refit_on_given_scale: bool = True
    """Whether a scale is refused if its design does better still on the given one."""
    final_check: bool = True
    """Whether straight lines stay unless their absolute leave-one-out error is beaten by a standard error."""
    decisive_lead: float = 10.0
    """A change of scale that leads by this much needs no such check."""

    # The flexible model that the bootstrap takes for the truth
    flexible_share: float = 0.3
    """The share of its usual penalty that a curve pays there."""
    likelihood_flexible_share: float = 0.1
    """The same for a yes/no response or a count."""

    def bic_unit(self, rows: float) -> float:
        """BIC's penalty for one coefficient, ln n, up to `enough_rows`."""
        return math.log(max(min(rows, self.enough_rows), 2)) * max(rows / self.enough_rows, 1)

    def few_of(self, rows: int) -> int:
        return max(1, int(self.few_rows * rows))

    def share_of_few_rows(self, columns: Floats) -> Floats:
        """For each column, the share of its sum of squares that its most extreme rows hold."""
        squares, few = (columns - columns.mean(axis=0)) ** 2, self.few_of(len(columns))
        return np.partition(squares, -few, axis=0)[-few:].sum(axis=0) / np.maximum(squares.sum(axis=0), 1e-300)


POLICY = Policy()
