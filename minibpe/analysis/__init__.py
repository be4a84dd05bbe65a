"""Layer 3: measure tokenizers on texts, and plan a training run."""

from minibpe.analysis.comparison import Comparison, compare

__all__ = ["Comparison", "compare"]
