"""The ready-made design problem, as a case file states it: one section, in one or more flows."""
