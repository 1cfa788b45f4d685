"""A family's own sentences: what it is, its loss and its calibration."""

from quasireport.contest import Contest
from quasireport.evidence.findings import variants_for
from quasireport.families.calibration import Calibration
from quasireport.language import Interval, Language, Number, Text, fixed, name, percent, significant
from quasireport.models.model import Model
from quasireport.report.content.blocks import Cell, TableBlock
from quasireport.report.content.names import Names


def reworded_for(model: Model, contest: Contest | None, t: Language) -> Language:
    outcomes = model.sample.response.outcomes
    return t.reworded(*variants_for(model, contest), **(outcomes._asdict() if outcomes else {}))


class LinkWords:
    """A sentence that the family does not have is None."""

    def __init__(self, model: Model, names: Names, t: Language) -> None:
        self.model, self.names, self.t = model, names, t

    def mean(self, value: float) -> Number:
        """A prediction, which may be a probability."""
        return percent(value, 1) if self.model.estimator.probability else significant(value)

    @property
    def family(self) -> Text | None:
        if (key := f"family.{self.model.family}") not in self.t:
            return None
        t, sample = self.t, self.model.sample
        values = {"response": self.names.brief(sample.response.name), "share": percent(sample.y_mean, 1)}
        separators = t.list(
            (
                t("effects.level", factor=self.names.brief(variable), level=level)
                if level
                else self.names.brief(variable)
                for variable, level in self.model.separation
            ),
            5,
        )
        return t.sentences(
            t(key, **values, **self.model.estimator.figures(self.model.solution)),
            t("family.exposure", column=name(sample.exposure_name)) if sample.exposure_name else None,
            t("family.firth", names=separators) if self.model.separation else None,
        )

    def loss(self, deviance: float) -> tuple[str, Number]:
        """The key of the usual measure's column, and a mean deviance as that measure."""
        key, share = self.model.estimator.shown_loss
        return key, significant(share * deviance, 4)

    def calibration(self, found: Calibration | None) -> Text | None:
        if found is None:
            return None
        figures = {key: significant(getattr(found, key)) for key in ("deviance", "log_loss", "auc", "brier")}
        figures |= {key: self.mean(getattr(found, key)) for key in ("predicted", "observed")}
        figures |= {key: percent(getattr(found, key), 1) for key in ("zeros", "expected_zeros")}
        return self.t.sentences(
            self.t("family.calibration", **figures),
            self.t("calibration.slope", slope=fixed(found.slope, 2)) if found.slope == found.slope else None,
        )

    def calibration_table(self, found: Calibration | None) -> TableBlock | None:
        if found is None:
            return None
        t, mean = self.t, self.mean
        rows: list[list[Cell]] = [
            [each.rows, mean(each.predicted), mean(each.observed), Interval(mean(each.lower), mean(each.upper))]
            for each in found.bins
        ]
        header = [t(f"column.{key}") for key in ("rows", "predicted", "observed", "by_chance")]
        return TableBlock("calibration", t("calibration.title"), header, rows, t("calibration.note"), sortable=False)
