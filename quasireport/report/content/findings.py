"""Findings in words: a title that says what was found, and a body that says what it means."""

from quasireport.evidence import DecisiveRows, Diagnostic, Finding, SecondTerm
from quasireport.language import Text, code, fixed, name, percent, r_squared, significant
from quasireport.report.content.blocks import Callout
from quasireport.report.content.slopes import Slopes
from quasireport.report.content.study import Section

_SHARES = ("rows_removed", "functional_form", "second_term", "unstable_shape", "down_weighted")
# What the first page has room for.
_LEADING, _EXPLAINED = 7, 4


class Findings(Section):
    @property
    def _leading_count(self) -> int:
        """A serious finding always leads. So does every other if no later section could list it."""
        found = self.evidence.findings
        if "diagnostics" not in self.study.options.sections:
            return len(found)
        return max(_LEADING, sum(finding.severity == "serious" for finding in found))

    @property
    def leading(self) -> list[Callout]:
        """The top of the ranked list. In a long one, only the first few kinds are explained."""
        found = self.evidence.findings[: self._leading_count]
        if len(found) <= _EXPLAINED + 1:
            return [*map(self.worded, found)]
        firsts = [finding for n, finding in enumerate(found) if all(finding.kind != f.kind for f in found[:n])]
        return [self.worded(f) if f in firsts[:_EXPLAINED] else self.worded(f)._replace(body=Text()) for f in found]

    @property
    def further(self) -> list[Callout]:
        return [*map(self.worded, self.evidence.findings[self._leading_count :])]

    def worded(self, finding: Finding) -> Callout:
        kind, source = finding.kind, finding.source
        if isinstance(source, DecisiveRows):
            return Callout(finding.severity, *self.decisive(source))
        if isinstance(source, SecondTerm) and kind == "turning_point":
            return Callout(finding.severity, *self.second_term(source))
        value = percent(finding.value) if kind in _SHARES else significant(finding.value, 2)
        values = {
            "names": self.names.list(finding.variables),
            "value": value,
            "r2": r_squared(finding.value),
            "exact": significant(finding.value, 6, trim=True),
            "formula": code(finding.formula or ""),
            "count": len(finding.rows),
            **self.study.rows(finding.rows, 5),
        }
        if kind == "curvature_does_not_pay" and (validation := self.study.validation):
            body = self.t(
                f"finding.{kind}.body",
                value=value._replace(signed=True),
                error=significant(validation.curvature_std_error, 2),
            )
        else:
            body = self.t(f"finding.{kind}.body", **values)
        remedy = self.remedy(source) if isinstance(source, Diagnostic) else None
        # A positive R² that is within chance shows no value, which is less than having none.
        title = "unclear" if kind == "no_predictive_value" and finding.value > 0 else "title"
        return Callout(finding.severity, self.t(f"finding.{kind}.{title}", **values), self.t.sentences(body, remedy))

    def remedy(self, diagnostic: Diagnostic) -> Text | None:
        if diagnostic.remedy == "none":
            return None
        return self.t(f"remedy.{diagnostic.remedy}", column=name(self.evidence.diagnostics.time or ""))

    def decisive(self, found: DecisiveRows) -> tuple[Text, Text]:
        t, rows = self.t, self.study.rows(found.rows)
        title = t(f"decisive.title.{found.decides}", names=self.names.list(found.variables), **rows)
        sentences = []
        if found.shared_value is not None:
            value = self.study.at(found.variables[0], found.shared_value)
            sentences.append(t("decisive.shared", name=self.names.brief(found.variables[0]), value=value, **rows))
        for reversal in found.reversals[:2] if found.decides == "direction" else ():
            before, after = (significant(value, signed=True) for value in (reversal.before, reversal.after))
            key = "slope" if reversal.what == "slope" else "opens_up" if reversal.after > 0 else "opens_down"
            label = self.names.brief(reversal.variable)
            sentences.append(t(f"decisive.{key}", name=label, before=before, after=after, **rows))
        if found.lead is not None and found.lead_without is not None:
            sentences.append(
                t("decisive.lead", before=fixed(found.lead, 2), after=fixed(found.lead_without, 2), **rows)
            )
        if found.decides == "coefficients":
            sentences.append(t("decisive.distance", value=found.distance, **rows))
        if found.decides == "choice":
            sentences.append(self.choice_without(found))
        return title, t.sentences(*sentences)

    def choice_without(self, found: DecisiveRows) -> Text:
        if found.choice_without is None:
            return Text()
        changes = self.study.changes(self.model, found.choice_without, 3)
        key = "same_choice" if not changes else "other_choice" if found.decides == "choice" else "then_choice"
        return self.t(f"decisive.{key}", changes=changes, **self.study.rows(found.rows))

    def second_term(self, found: SecondTerm) -> tuple[Text, Text]:
        variable = found.variable
        at = self.study.at(variable, found.turning_points[0], 3) if found.turning_points else None
        shape = "slight_turn" if found.turning_points and found.grade != "strong" else found.shape
        title = self.t(f"second_term.{shape}", name=self.names.brief(variable), at=at)
        return title, self.t.sentences(
            self.t("second_term.gain", share=percent(found.share)),
            Slopes(self.study).by_parts(variable, found.sides, of_pair=True) if found.turning_points else None,
            None if found.grade == "strong" else self.t(f"second_term.{found.grade}"),
        )
