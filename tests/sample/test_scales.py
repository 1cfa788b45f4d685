import random

import pytest

from quasireport.sample.scales import scale_order

SCALES = [
    ["Strongly disagree", "Disagree", "Neither agree nor disagree", "Agree", "Strongly agree"],
    ["disagree strongly", "disagree somewhat", "agree somewhat", "agree strongly"],
    ["Very dissatisfied", "Somewhat dissatisfied", "Neutral", "Somewhat satisfied", "Very satisfied"],
    ["Very unlikely", "Unlikely", "Likely", "Very likely"],
    ["Not at all important", "Slightly important", "Moderately important", "Very important", "Extremely important"],
    ["Not too happy", "Pretty happy", "Very happy"],
    ["Never", "Rarely", "Sometimes", "Often", "Very often", "Always"],
    ["Very Low", "Fairly Low", "Average", "Fairly High", "Very High"],
    ["LOW", "MEDIUM", "HIGH", "VERY_HIGH"],
    ["none", "mild", "moderate", "severe"],
    ["Poor", "Fair", "Good", "Very good", "Excellent"],
    ["Much worse", "Worse", "No change", "Better", "Much better"],
    ["Too Little", "About Right", "Too Much"],
    ["Bad", "Medium", "Good", "Best"],
    ["Never", "Occas", "Regul", "Heavy"],
    ["Primary", "Secondary", "Bachelor", "PhD"],
    ["0", "1-9", "10-19", "20+"],
    ["Under $5,000", "$5,000 to $9,999", "$10,000 or more"],
    ["1 - awful", "2 - so-so", "10 - superb"],
    ["Полностью не согласен", "Скорее не согласен", "Скорее согласен", "Полностью согласен"],
    ["низкий", "средний", "высокий"],
    ["非常に不満", "やや不満", "どちらともいえない", "やや満足", "非常に満足"],
]


@pytest.mark.parametrize("scale", SCALES, ids=lambda scale: scale[0])
def test_a_worded_scale_is_put_in_order(scale):
    for seed in range(3):
        shuffled = random.Random(seed).sample(scale, len(scale))
        assert scale_order(shuffled) == scale


@pytest.mark.parametrize(
    "levels",
    [
        ["red", "green", "blue"],
        ["Agree", "Disagree", "Don't know"],
        ["low", "Low", "high"],
        ["small", "medium", "van"],
        ["low", "high"],
        ["4-4-2", "4-3-3", "3-5-2"],
        ["1-3", "2-4", "5-6"],
        ["site 1", "site 2", "site 3"],
        ["1 High Street", "1 Mill Lane", "2 Mill Lane"],
    ],
)
def test_other_levels_have_no_order(levels):
    assert scale_order(levels) is None
