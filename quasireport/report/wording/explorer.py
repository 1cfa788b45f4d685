"""What a click on a model of the shortlist shows."""

from dataclasses import replace
from itertools import accumulate

from quasireport.contest.shortlist import Entry
from quasireport.report.layout.blocks import Block, Fact, Stop
from quasireport.report.wording.model_tables import slopes_table
from quasireport.report.wording.shortlist import ShortlistWords

# With more coefficients than this in all, the equations would be most of the document.
_MOST_COEFFICIENTS = 1_500


def stops(words: ShortlistWords) -> list[Stop]:
    """One for each model, in the shortlist's order."""
    totals = accumulate(len(entry.model.design.coefficients) for entry in words.entries)
    return [
        _stop(words, entry, in_full=total <= _MOST_COEFFICIENTS or entry in words.leading)
        for entry, total in zip(words.entries, totals, strict=True)
    ]


def _stop(words: ShortlistWords, entry: Entry, *, in_full: bool) -> Stop:
    t, study = words.t, words.study
    model = study.model if entry is words.chosen else entry.model
    figures = {key: Fact(header, cells[entry.number - 1]) for key, (header, cells) in words.columns.items()}
    figures.pop("aicc", None)  # the others fill a line
    blocks = [Block("equation", (study.typeset.equation(model), None))] if in_full else []
    blocks.append(Block("headline", ([fact for fact in figures.values() if fact.value is not None],)))
    if in_full and (slopes := slopes_table(study, model)):
        # An effect has one interval in a document, and it is not the usual one, which is this table's last column.
        slopes = replace(slopes, header=slopes.header[:-1], rows=[row[:-1] for row in slopes.rows])
        blocks.append(Block("table", (slopes, False)))
    note = t.sentences(
        t("explorer.scale", scale=study.scale_of(model)) if in_full and model.response_transform else None,
        words.wild([entry]),
        t("explorer.command" if in_full else "explorer.command_for_equation"),
    )
    blocks += [Block("small_print", (note,)), Block("code", (words.command(entry),))]
    title = words.title(entry)
    summary = t.clauses([title, *(t("explorer.figure", **figures[key]._asdict()) for key in ("terms", "r2"))])
    return Stop(title, summary, entry.model.nonlinearity if "front" in entry.roles else None, blocks)
