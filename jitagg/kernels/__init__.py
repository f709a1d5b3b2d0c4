"""Compiled loops. They take arrays and scalars, and import nothing from the rest of jitagg."""
