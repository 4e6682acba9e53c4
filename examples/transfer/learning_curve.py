"""Adapt the shipped model to thick sections, and plot its error against the number of cases.

python examples/transfer/learning_curve.py

To make just one model from all the cases, use the command instead:

omsurrogate transfer examples/transfer --out thick.safetensors
"""

from pathlib import Path

from matplotlib.figure import Figure

from omsurrogate import load_model
from omsurrogate.data.store import read_cases
from omsurrogate.surrogate.examples import Examples
from omsurrogate.surrogate.settings import AdapterSettings
from omsurrogate.surrogate.training import transfer

LABELS = {"cd_mean_counts": "Mean Cd error, counts", "cl_mean": "Mean Cl error"}


def learning_curve(sizes=(12, 24, 36, 48)):
    """The errors on the validation cases, by the number of training cases."""
    shipped = load_model()
    examples, validation = Examples.for_training(read_cases(Path(__file__).parent), "rans")
    curve = {}
    for size in sizes:
        errors = transfer(shipped, examples[:size], validation, AdapterSettings()).errors
        curve[0], curve[size] = errors["before_transfer"], errors["held_out"]
    return curve


def plot(curve, path):
    figure = Figure(figsize=(8, 3), layout="constrained")
    for axes, (name, label) in zip(figure.subplots(1, 2), LABELS.items(), strict=True):
        axes.plot(list(curve), [errors[name] for errors in curve.values()], "o-")
        axes.set(xlabel="Training cases", ylabel=label, ylim=(0, None))
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    curve = learning_curve()
    for size, errors in curve.items():
        print(
            f"{size:3} cases: Cd {errors['cd_mean_counts']:.1f} counts, Cl {errors['cl_mean']:.4f}"
        )
    plot(curve, "learning-curve.png")
