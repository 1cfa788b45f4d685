"""Until its last caller has moved."""

from quasireport.models.scales import EffectScale

__all__ = ["EffectScale"]
