"""The flags that stand for the option `columns`: one for each field of a `Column`."""

from collections.abc import Mapping

from quasireport.options.checking import Option

BY_COLUMN = {
    key: Option(text, metavar, flag=flag, hint=Mapping[str, str])
    for key, flag, metavar, text in [
        ("label", "--label", "COL=TEXT", "What the document calls a column."),
        ("unit", "--unit", "COL=TEXT", "A column's unit."),
        ("reference", "--reference", "COL=LEVEL", "A factor's reference level."),
        ("transform", "--force", "COL=NAME", "The one transform that a column must take."),
        ("transforms", "--allow", "COL=LIST", "The transforms that a column may take."),
        ("shift", "--shift", "COL=N", "Add N to a column before transforming it."),
    ]
}
