"""What error messages advise when a case needs a flow solver, for each way of using the package."""

SOLVER = "builtin"
"""The solver that the messages name."""

ANALYZE = f"Solve this case with `--solver {SOLVER}`, or in Python with Builtin()."
OPTIMIZE = f"Run with `--verify {SOLVER}`, which works outside the model's domain too."
COMPONENT = (
    "Use RANSAero or VerifiedDriver here. With another optimizer, constrain domain_margin to at "
    "least 0."
)


def instead(error: Exception, advice: str) -> str:
    """The message of an error that ends in `ANALYZE`, with other advice in its place."""
    return str(error).removesuffix(ANALYZE) + advice
