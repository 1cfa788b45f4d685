"""Several lists of stages run on the same rows. The stages that they begin with in common run only once."""

from quasireport.selection.procedure import Selection, Stage
from quasireport.threads import one_blas_thread


class Paths:
    def __init__(self, start: Selection) -> None:
        self._start = start
        self._reached: dict[tuple[int, ...], tuple[Stage, Selection]] = {}

    @one_blas_thread()
    def through(self, stages: tuple[Stage, ...]) -> Selection:
        if not stages:
            return self._start
        # A stage is known by its identity, so it is kept alive beside its result.
        if (key := tuple(map(id, stages))) not in self._reached:
            self._reached[key] = stages[-1], stages[-1](self.through(stages[:-1]))
        return self._reached[key][1]
