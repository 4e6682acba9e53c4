import numpy as np
import pytest
import torch

from omsurrogate.optimization.kriging import Sample, Slopes, fit_kriging


def truth(point):
    return torch.stack(
        [torch.sin(point[0]) + point[1] * point[2] / 4, point[1] - point[0] ** 2 / 5]
    )


def values_and_jacobian(function, point):
    point = torch.tensor(point)
    return function(point).numpy(), torch.autograd.functional.jacobian(function, point).numpy()


def test_it_interpolates_values_and_slopes_of_sums_and_generalizes():
    random, samples = np.random.default_rng(0), []
    for rank in (3, 0, 2, 3, 3, 1, 3, 3, 3, 3):
        point, weights = random.uniform(-1, 1, 3), random.normal(size=2)
        directions = np.linalg.qr(random.normal(size=(3, 3)))[0][:, :rank]
        values, jacobian = values_and_jacobian(truth, point)
        slopes = [Slopes(weights, directions, weights @ jacobian @ directions, 0)] if rank else []
        samples.append(Sample(point, values, np.zeros(2), slopes))
    model = fit_kriging(samples, np.ones(2))
    for sample in samples:
        values, jacobian = values_and_jacobian(model, sample.point)
        assert values == pytest.approx(sample.values, abs=1e-4)
        for known in sample.slopes:
            assert known.weights @ jacobian @ known.directions == pytest.approx(
                known.values, abs=1e-4
            )
    between = torch.tensor([0.2, -0.3, 0.1], dtype=torch.float64)
    assert model(between).numpy() == pytest.approx(truth(between).numpy(), abs=0.02)
