"""The frozen tree, its codes, its saved form and verification. No learner is needed here."""
