"""Every penalty and guard of the recommendation. `benchmarks/ablation.py` shows what each one buys.

The recommendation minimises n ln RSS plus penalties. A penalty "in BIC units" is a multiple of `Policy.bic_unit`.
"""

import math
from dataclasses import dataclass, replace

import numpy as np

from quasireport.arrays import Floats
from quasireport.families.counts import CountRules


@dataclass(frozen=True, kw_only=True)
class Policy(CountRules):
    # Predictors
    column_penalty: float = 1.3
    """For each column of a predictor that is in the model. AIC's 2 drops too many real effects of a small table."""
    likelihood_column_penalty: float = 1.0
    """The same for a yes/no response or a count, whose rows say less."""
    large_sample_rows: float = math.exp(5)
    """Past this many rows, a predictor also pays ln(n / this), since an idle one can then be told from a weak one."""
    predictor_share: float = 0.01
    """However many the rows, a predictor must remove this share of the RSS to be worth its place in the equation."""
    enough_rows: float = 5_000
    """Past this many rows anything is significant, so the BIC unit grows in proportion to n."""
    rare_level_rows: int = 5
    """A level with fewer rows is rare. Its coefficient fits little but their errors."""
    rare_level_penalty: float = 1.0
    """A factor pays this many BIC units for each rare level."""
    likelihood_rare_level_penalty: float = 0.3
    """The same for a yes/no response or a count, where the effects of a factor left out would pass for dispersion."""
    gap_penalty: float = 0.05
    """What a predictor pays for each row that its missing values would cost the model."""
    least_gap: float = 0.01
    """A predictor whose missing values cost a smaller share of the rows pays nothing for them."""
    least_regained: float = 0.05
    """Predictors with gaps are left out only if that adds this share to the rows."""

    # Near-collinear predictors
    collinear_correlation: float = 0.98
    """Of two predictors with a higher rank correlation, the weaker is near-collinear."""
    collinear_tolerance: float = 0.001
    """So is the weakest of those whose tolerance, the share of their variance that the others leave, is below this."""
    collinear_share: float = 0.05
    """A near-collinear predictor must also remove this share of the RSS, as it blurs the effects of the others."""
    bar_logarithms: bool = True
    """Whether a column that is the logarithm of another predictor stays out, so that its source takes the curve."""

    # Curves, in BIC units. The penalties rise with the freedom that a curve has.
    log_penalty: float = 0.7
    """For ln x."""
    power_penalty: float = 1.0
    """For √x, 1/x, or a transform that the analyst lists."""
    shifted_log_penalty: float = 1.5
    """For ln(x + c), where x starts at zero."""
    jump_penalty: float = 1.5
    """For a jump at zero."""
    quadratic_penalty: float = 2.0
    """For a quadratic in x or in ln x, or another pair of terms."""
    cap_penalty: float = 2.0
    """For min(x, c), a line that levels off."""
    knot_penalty: float = 2.5
    """For each knot of a broken line."""
    further_share: float = 0.02
    """However many the rows, a curve's every further term and each interaction must remove this share of the RSS."""
    free_log_on_log: bool = True
    """Whether ln x is free beside ln y, where it gives a power law."""
    tail_penalty: float = 1.5
    """A line there sends y far off at the next large x, so it pays this times the skewness of x, up to 2."""
    first_curve_penalty: float = 3.0
    """Leaving straight lines costs this times ln(numeric predictors), as some curve among many fits by chance."""
    small_sample_penalty: float = 400.0
    """Leaving straight lines also costs this divided by n, or as much as halving the RSS gains if that is less."""

    # Which curves are candidates
    least_range: float = 1.2
    """A power or a logarithm needs this ratio of max to min. On a narrower range, as of years, it is a line."""
    long_tail: float = 1.0
    """A greater skewness is a long tail. With zeros, ln(x + its typical value) may then stand in for ln x."""
    piece_rows: int = 8
    """Each piece of a broken line, and each side of a jump, needs this many rows."""
    knot_spacing: float = 0.16
    """Two knots lie this share of the rows or of the range apart, or they would make a step out of noise."""

    # A few rows must not decide
    few_rows: float = 0.005
    """The share of the rows that counts as a few. It is one row at least."""
    leverage_limit: float = 0.5
    """A curve or an interaction is no candidate if a few rows hold more of a column's sum of squares than this."""
    two_rows_from: float = 50
    """From this many rows on, that limit holds for two rows at least, since far rows often come in pairs."""
    winsorise: bool = True
    """Whether the few largest residuals count as the next largest when scales are compared."""
    largest_residual: float = 6.0
    """In the working rows of a likelihood, no Pearson residual counts as more than this."""

    # Interactions
    interaction_penalty: float = 1.0
    """For each column of an interaction, in BIC units."""
    pair_search_penalty: float = 2.0
    """An interaction also pays this times ln(pairs tried), as in the risk inflation criterion."""
    most_interactions: int = 3
    """A model has no more interactions than this."""
    interaction_columns: int = 6
    """An interaction has no more columns than this, so that a reader can take it in."""
    interaction_gain: float = 0.01
    """An interaction must remove this share of the leave-one-out error."""
    interaction_errors: float = 1.0
    """The error that an interaction removes must also exceed this many standard errors."""
    interaction_in_own_units: bool = True
    """Whether, beside ln y or √y, it must not raise that error in the response's own units either."""

    # The response's scale
    scale_penalty: float = 1.0
    """For ln y or √y, in BIC units."""
    refit_on_given_scale: bool = True
    """Whether a scale is refused if its terms score better still on the given one, where an outlier had hidden them."""
    log_tolerance: float = 0.1
    """ln y may raise the absolute leave-one-out error by this share for each unit a row that it gains in the score."""
    root_gain: float = 0.02
    """√y is hard to explain, so it must remove this share of the absolute and of the squared leave-one-out error."""

    # The flexible model that the bootstrap takes for the truth
    flexible_share: float = 0.3
    """The share of its usual penalty that a curve pays there."""
    likelihood_flexible_share: float = 0.1
    """The same for a yes/no response or a count."""

    def bic_unit(self, rows: float) -> float:
        """BIC's penalty for one coefficient, ln n, up to `enough_rows`."""
        return math.log(max(min(rows, self.enough_rows), 2)) * max(rows / self.enough_rows, 1)

    def penalty_for_curving(self, rows: float, numeric_predictors: int) -> float:
        """For having any curve, interaction or other scale at all."""
        few_rows = min(self.small_sample_penalty / rows, rows * math.log(2))
        return self.first_curve_penalty * math.log(max(numeric_predictors, 1)) + few_rows

    def without_shares(self) -> "Policy":
        """For a search in which a small term may matter: one that adjusts an effect, or one on working rows."""
        return replace(self, predictor_share=0, further_share=0)

    def for_likelihood(self) -> "Policy":
        column, rare = self.likelihood_column_penalty, self.likelihood_rare_level_penalty
        return replace(self.without_shares(), column_penalty=column, rare_level_penalty=rare)

    def rows_for_shares(self, rows: float, r2: float, predictors: int) -> float:
        """What turns a share of the RSS into a penalty: n, or less where all effects are small.

        A predictor is never asked for more than half of what an average one explains.
        """
        average = r2 / max(1 - r2, 1e-12) / max(predictors, 1)
        return rows * min(1, average / (2 * self.predictor_share)) if self.predictor_share else rows

    def _few_of(self, rows: int) -> int:
        return max(1, int(self.few_rows * rows))

    def share_of_few_rows(self, columns: Floats) -> Floats:
        """For each column, the share of its sum of squares that its most extreme rows hold."""
        few = max(self._few_of(len(columns)), 1 + (len(columns) >= self.two_rows_from))
        squares = columns - columns.sum(axis=0) / len(columns)
        squares *= -squares  # NumPy finds the few least several times faster than the few greatest
        totals = np.minimum(squares.sum(axis=0), -1e-300)
        squares.partition(few - 1, axis=0)
        return squares[:few].sum(axis=0) / totals

    def winsorised_excess(self, losses: Floats) -> float:
        """What the sum of the losses falls by when the few largest count as the next largest."""
        few = self._few_of(len(losses))
        largest = np.partition(losses, -few - 1)[-few - 1 :]
        return float((largest - largest[0]).sum()) if self.winsorise else 0.0


POLICY = Policy()
