"""The ready-made problem: least drag of one section, at one or more operating points."""
