"""Linear models on the n-grams of a text."""
