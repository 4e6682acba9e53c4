"""The paper's study: its data, its models, and the code that `paper.py` runs on them."""
