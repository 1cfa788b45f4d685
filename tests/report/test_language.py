import math
import string
from typing import get_args

import pytest
from babel import Locale
from hypothesis import given
from hypothesis import strategies as st

from quasireport import unavailable
from quasireport.evidence import findings
from quasireport.evidence.effects import shapes
from quasireport.evidence.resampling import cross_validation, resampler, stability
from quasireport.families.common import checks
from quasireport.families.family import EffectScaleName
from quasireport.language import Language, estimates, fixed, p_value, percent, r_squared, significant, within
from quasireport.language.messages import built_in_messages
from quasireport.options import DocumentOptions, declared
from quasireport.report.options import SECTIONS
from quasireport.sample.account import LeftOutReason, RemovalReason
from quasireport.terms.candidates import ExclusionReason
from quasireport.terms.design import NoCurve

LANGUAGES = declared(DocumentOptions)["lang"].choices


def placeholders(message):
    forms = message.values() if isinstance(message, dict) else [message]
    return {frozenset(field for _, field, _, _ in string.Formatter().parse(form) if field) for form in forms}


@pytest.mark.parametrize("lang", LANGUAGES[1:])
def test_keys_and_placeholders_are_in_step(lang):
    english, other = built_in_messages("en"), built_in_messages(lang)
    assert other.keys() == english.keys()
    for key, message in english.items():
        assert placeholders(other[key]) == placeholders(message), key


@pytest.mark.parametrize("lang", LANGUAGES)
def test_plural_forms_are_the_languages_own(lang):
    for key, message in built_in_messages(lang).items():
        if isinstance(message, dict):
            assert "other" in message, key
            assert message.keys() <= Locale.parse(lang).plural_form.tags | {"other"}, key


def literals(kind):
    return [value for part in get_args(kind) for value in ([part] if isinstance(part, str) else literals(part))]


@pytest.mark.parametrize(
    ("pattern", "codes"),
    [
        ("finding.{}.title", [kind for kind in literals(findings.Kind) if kind != "turning_point"]),
        ("finding.{}.body", literals(findings.Kind)),
        ("decision.verdict.{}", literals(findings.ModelVerdict)),
        ("effect.{}.higher", literals(EffectScaleName)),
        ("tone.{}", literals(findings.Severity)),
        ("check.{}.size", literals(checks.Check)),
        ("verdict.{}", literals(checks.Verdict)),
        ("remedy.{}", [code for code in literals(checks.Remedy) if code != "none"]),
        ("unavailable.{}", literals(unavailable.Reason)),
        ("plan.draws.{}", literals(resampler.HeldFixed)),
        ("bend.{}", literals(stability.Bend)),
        ("validation.{}", literals(cross_validation.Curvature)),
        ("second_term.{}", [code for code in literals(shapes.Grade) if code != "strong"]),
        ("slope.no_curve.{}", literals(NoCurve)),
        ("exclusion.{}", literals(ExclusionReason)),
        ("left_out.{}", literals(LeftOutReason)),
        ("removed.{}", literals(RemovalReason)),
        ("section.{}", SECTIONS),
    ],
)
def test_every_code_has_its_words(pattern, codes):
    assert codes
    assert [code for code in codes if pattern.format(code) not in built_in_messages("en")] == []


@pytest.mark.parametrize(
    ("number", "english", "russian"),
    [
        (significant(0.000236), "0.000236", "0,000236"),
        (significant(-0.074027), "−0.0740", "−0,0740"),
        (significant(1234567.8), "1,234,568", "1\xa0234\xa0568"),
        (significant(1.2345e-7), "1.23×10⁻⁷", "1,23×10⁻⁷"),
        (significant(0.99996), "1.00", "1,00"),
        (significant(math.inf), "∞", "∞"),
        (significant(math.nan), "—", "—"),
        (fixed(-0.0001, 2), "0.00", "0,00"),
        (percent(0.154), "15%", "15\xa0%"),
        (percent(0.995), "99.5%", "99,5\xa0%"),
        (percent(0.00002), "<\xa00.1%", "<\xa00,1\xa0%"),
        (p_value(0.00002), "<\xa00.001", "<\xa00,001"),
        (r_squared(0.99996), "0.99996", "0,99996"),
        (within(1990, 1990, 2020), "1990", "1990"),
        (within(1000000.25, 1000000, 1000001), "1,000,000.25", "1\xa0000\xa0000,25"),
        (10**400, "1.00×10⁴⁰⁰", "1,00×10⁴⁰⁰"),
    ],
)
def test_numbers(number, english, russian):
    assert [str(Language(lang).show(number)) for lang in ("en", "ru")] == [english, russian]


@given(st.floats(1e-300, 1e300), st.integers(1, 12))
def test_a_number_keeps_its_significant_digits(value, digits):
    plain = str.maketrans("⁰¹²³⁴⁵⁶⁷⁸⁹⁻", "0123456789-", ",")
    shown = float(Language("en").number(significant(value, digits)).replace("×10", "e").translate(plain))
    assert shown == pytest.approx(value, rel=0.51 * 10.0 ** (1 - digits), abs=0)


def test_a_narrow_interval_keeps_its_ends_apart():
    assert [*map(Language("en").number, estimates(1.00012, 1.00011, 1.00013))] == ["1.00012", "1.00011", "1.00013"]


def test_russian_plurals():
    said = [str(Language("ru")("decision.verdict.reservations", n=n)).split(" с ")[1] for n in (1, 2, 11, 21)]
    assert said == ["1 оговоркой.", "2 оговорками.", "11 оговорками.", "21 оговоркой."]


def test_lists_are_cut_short_and_their_items_stay_text():
    assert str(Language("en").list(["{0}", "{n}", "c", "d", "e"], 2)) == "{0}, {n} and 3 more"
