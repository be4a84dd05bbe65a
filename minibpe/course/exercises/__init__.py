"""One file for each chapter's exercises. These are the solutions: try the notebook first."""
