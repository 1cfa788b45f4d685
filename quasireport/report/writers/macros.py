"""Walking the tree with a format's frame and macros, which an analyst may replace."""

from collections import Counter
from collections.abc import Callable, Iterable
from typing import Any

import jinja2
from markupsafe import Markup

from quasireport.language import Span
from quasireport.report.layout.blocks import Block
from quasireport.report.layout.tree import Document
from quasireport.report.mathematics.nodes import Atom, Group, Math, displayed
from quasireport.report.templating import environment, handed, naming_faults


def render(
    document: Document,
    frame: str,
    macros: str,
    *,
    span: Callable[[Span], str],
    math: Callable[[Math], str] = str,
    **helpers: Any,
) -> str:
    """`span` and `math` turn text and mathematics into the format's markup. Templates see the `helpers`."""

    def finalize(value: object) -> Markup:
        if isinstance(value, Markup | jinja2.Undefined):
            return Markup(value)
        if isinstance(value, Atom | Group):
            return Markup(math(displayed(value)))
        return Markup("".join(map(span, document.spans(value))))

    counts: Counter[str] = Counter()

    def count(kind: str) -> int:
        counts[kind] += 1
        return counts[kind]

    def verbatim(name: str) -> Markup:
        """A style sheet or a script, which is not itself a template."""
        return Markup(templates.loader.get_source(templates, name)[0])  # type: ignore[union-attr]

    def write_block(block: Block) -> str:
        if block.macro == "markup":
            return "".join(part if isinstance(part, str) else finalize(part) for part in block.arguments[0])
        macro = getattr(own, block.macro, None) or getattr(built_in, block.macro)
        # The analyst's macro may leave out the arguments that it has no use for.
        return macro(*handed(document.templates, block.arguments[: len(macro.arguments)]))

    def write(blocks: Iterable[Block]) -> Markup:
        return Markup("\n".join(map(write_block, blocks)))

    helpers |= {"document": document, "t": document.t, "count": count, "verbatim": verbatim, "write": write}
    templates = environment(document.templates, document.t, finalize, {**document.variables, **helpers})
    with naming_faults(document.templates):
        own = templates.get_template(macros).module
        built_in = templates.get_template(f"built-in/{macros}").module if document.templates else own
        return templates.get_template(frame).render()
