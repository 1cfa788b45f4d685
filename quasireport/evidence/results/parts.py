"""The parts of the evidence, for the code that ranks and exports them."""

from typing import Protocol

from quasireport.contest import Contest
from quasireport.contest.front import Front
from quasireport.evidence.results.checks import Diagnostics
from quasireport.evidence.results.resampled import Stability, Validation
from quasireport.evidence.results.rivals import NearTies, Winner
from quasireport.evidence.results.rows import Influence
from quasireport.evidence.results.shapes import Part, SecondTerm
from quasireport.evidence.results.unavailable import Unavailable
from quasireport.models.model import Model
from quasireport.selection.stages.two_terms import TwoTermTest


class EvidenceParts(Protocol):
    @property
    def model(self) -> Model: ...
    @property
    def contest(self) -> Contest | None: ...
    @property
    def front(self) -> Front | None: ...
    @property
    def stability(self) -> Stability | Unavailable: ...
    @property
    def validation(self) -> Validation | Unavailable: ...
    @property
    def influence(self) -> Influence | Unavailable: ...
    @property
    def diagnostics(self) -> Diagnostics: ...
    @property
    def two_term_tests(self) -> tuple[TwoTermTest, ...] | Unavailable: ...
    @property
    def second_terms(self) -> tuple[SecondTerm, ...]: ...
    @property
    def winners(self) -> tuple[Winner, ...] | Unavailable: ...
    @property
    def near_ties(self) -> NearTies | Unavailable: ...
    @property
    def parts(self) -> dict[str, tuple[Part, ...]]: ...
