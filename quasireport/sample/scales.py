"""The order of levels that are worded as a scale: agreement, frequency, low to high, numbered steps or bands."""

import re
import unicodedata
from collections.abc import Sequence
from itertools import pairwise
from math import inf

# Each scale runs from its low end to its high end. Words between two slashes share a step.
_SCALES = (
    "never / almost never, hardly ever / rarely, seldom / occasionally / sometimes, some of the time / regularly / "
    "often, frequently / usually, most of the time / almost always / always, all of the time",
    "none, never, non / light, rare, rarely, occasional, occasionally / some, moderate / regular, regularly / "
    "frequent, frequently / heavy",
    "never / yearly, annually / quarterly / monthly / weekly / daily",
    "none, no, absent, not, not at all, normal / minimal, trace, not very, notvery / "
    "slight, slightly, a little, little / mild, minor / "
    "some, somewhat / moderate, moderately / quite a bit, marked, much, a lot / very, very much / "
    "severe, major, serious, heavy / a great deal, extreme, extremely, critical",
    "terrible, awful / bad, poor / fair / average, ok, okay, satisfactory, medium, neutral / good / "
    "great, better / excellent / outstanding, best",
    "none / lowest / low, lo, lower, small, short, light, weak / below average / "
    "medium, med, mid, middle, moderate, average, normal, intermediate / above average / "
    "high, hi, higher, upper, large, big, long, heavy, strong / highest",
    "disagree, oppose, disapprove / neutral / agree, support, favor, favour, approve",
    "worse, worsened, decreased, less, negative / neutral, same, unchanged, no change / "
    "better, improved, increased, more, positive",
    "too little, too low / about right / too much, too high",
    "none / primary, elementary / less than high school, lt high school, some high school / "
    "secondary, high school / some college / junior college, associate / tertiary, college, university, bachelor / "
    "master, graduate / doctor, doctorate, phd",
    "difficult, hard / neutral / easy",
    "никогда / редко / иногда / часто / всегда",
    "нет / низкий, низкая, низкое, легкая, плохо / средний, средняя, среднее, умеренная, удовлетворительно / "
    "высокий, высокая, высокое, тяжелая, хорошо / отлично",
    "なし / 低, 低い, 小, 軽度, 悪い / 中, 普通, 中等度 / 高, 高い, 大, 重度, 良い",
    "全くない / ほとんどない / たまに / 時々 / よく / いつも",
    "反対, 不満, そう思わない / neutral / 賛成, 満足, そう思う",
)
_STEPS = [
    {word.strip(): step for step, words in enumerate(scale.split("/")) for word in words.split(",")}
    for scale in _SCALES
]
# How far each adverb moves a word from the middle of its scale.
_ADVERBS = {
    0.4: "extremely|completely|totally|entirely|definitely|полностью|совершенно|全く",
    0.3: "strongly|very|much|highly|очень|非常に|とても|強く",
    -0.1: "mostly|moderately|quite|fairly|rather|pretty",
    -0.2: "somewhat|tend to|partly|probably|скорее|やや|どちらかといえば|あまり",
    -0.3: "slightly|a little|mildly",
}
_MIDDLE = re.compile(
    r"neither .*|neutral|undecided|indifferent|нейтрально|ни .* ни .*|どちらとも.*|どちらでもない|普通"
)
_NEGATED = re.compile(r"(?:not (?:at all |too |very )?|dis|un|in|не ?)(.+)")
_NUMBERED = re.compile(r"(\d{1,2})(?:\s*[-_.:=)]\s*|\s+)(?:[<>]=?\s*)?[^\W\d]\D*")
_NUMBER = re.compile(r"\d+(?:,\d{3})*(?:\.\d+)?")
_RANGE = re.compile(r"\d[^\W\d]? ?(?:[-–~〜]|to|до) ?\W?\d")
_BELOW = re.compile(r"[<≤]|under|less|below|up to|до |менее|未満|以下")
_ABOVE = re.compile(r"[>≥+]|over|more|above|более|以上")
_SHORTEST_STEM = 4


def scale_order(levels: Sequence[str]) -> list[str] | None:
    """Three or more levels from lowest to highest, or None if they are not all steps of one scale."""
    if not 3 <= len(levels) <= 12:
        return None
    texts = [" ".join(unicodedata.normalize("NFKC", level).casefold().replace("ё", "е").split()) for level in levels]
    numbers = [float(found[1]) if (found := _NUMBERED.fullmatch(text)) else None for text in texts]
    parts = [_without_adverb(re.sub(r"[-_. ]+", " ", text).strip()) for text in texts]
    for steps in (*_STEPS, _opposites([word for word, _ in parts])):
        if (order := _order([_place(word, shift, steps) for word, shift in parts])) is not None:
            return [levels[at] for at in order]
    return [levels[at] for at in order] if (order := _order(numbers) or _order(_bands(texts))) else None


def _bands(texts: Sequence[str]) -> list[float | None]:
    """The places of bands such as 'under 20', '20-39' and '40+'. Each must start where the last one ends."""
    spans = []
    for text in texts:
        ends = [float(number.replace(",", "")) for number in _NUMBER.findall(text)]
        if len(ends) == 1:
            ends = [-inf, *ends] if _BELOW.search(text) else [*ends, inf] if _ABOVE.search(text) else ends * 2
        elif len(ends) != 2 or ends[0] >= ends[1] or not _RANGE.search(text):
            return [None]
        spans.append(ends)
    joined = all(0 <= after[0] - before[1] <= 1 for before, after in pairwise(sorted(spans)))
    return [low + high if joined and any(a < b for a, b in spans) else None for low, high in spans]


def _order(places: Sequence[float | None]) -> list[int] | None:
    known = [place for place in places if place is not None]
    return sorted(range(len(known)), key=known.__getitem__) if len(set(known)) == len(places) else None


def _without_adverb(text: str) -> tuple[str, float]:
    if any(text in steps for steps in _STEPS):
        return text, 0.0
    for shift, adverbs in _ADVERBS.items():
        if found := re.fullmatch(rf"(?:{adverbs}) ?(.+)|(.+) (?:{adverbs})", text):
            return found[1] or found[2], shift
    return text, 0.0


def _opposites(words: Sequence[str]) -> dict[str, int]:
    """The scale between a word and its negation, such as 'dissatisfied' and 'satisfied'."""
    for word in words:
        if (found := _NEGATED.fullmatch(word)) and found[1] in words:
            return {word: 0, f"not very {found[1]}": 0, f"not at all {found[1]}": -1, "neutral": 1, found[1]: 2}
    return {}


def _place(word: str, shift: float, steps: dict[str, int]) -> float | None:
    step = steps.get("neutral" if word not in steps and _MIDDLE.fullmatch(word) else word)
    if step is None and len(word) >= _SHORTEST_STEM:  # cut short, as 'occas' is
        fitting = {place for whole, place in steps.items() if whole.startswith(word) and " " not in whole}
        step = fitting.pop() if len(fitting) == 1 else None
    if step is None:
        return None
    return step + (shift if 2 * step >= max(steps.values()) else -shift)
