"""The mathematics: risk measures, the two learners and their batch optima."""
