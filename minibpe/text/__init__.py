"""Layer 1: reading text, finding special tokens in it, and splitting it into pieces."""
