"""Finding what was said before, and deciding whether it is worth saying again."""
