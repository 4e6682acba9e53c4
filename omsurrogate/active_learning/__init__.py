"""Aimed campaigns, which put data where the model needs it: train, choose, solve, and again."""
