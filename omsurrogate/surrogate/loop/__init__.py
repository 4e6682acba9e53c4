"""The loop that puts data where the model needs it: train, choose cases, solve, and again."""
