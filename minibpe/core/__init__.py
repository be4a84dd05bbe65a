"""Layer 2: the immutable `Tokenizer`, and the fast trainer that makes one."""
