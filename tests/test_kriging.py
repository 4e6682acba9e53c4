import numpy as np
import pytest
import torch

from omsurrogate.optimization.kriging import Kriging, Sample


def truth(point):
    return torch.sin(point[0]) + point[1] * point[2] / 4


def value_and_gradient(function, point):
    leaf = torch.tensor(point, requires_grad=True)
    value = function(leaf)
    return value.item(), torch.autograd.grad(value, leaf)[0].numpy()


def test_it_interpolates_values_and_slopes_and_generalizes():
    random, samples = np.random.default_rng(0), []
    for rank in (3, 0, 2, 3, 3, 1, 3, 3):
        point = random.uniform(-1, 1, 3)
        directions = np.linalg.qr(random.normal(size=(3, 3)))[0][:, :rank]
        value, gradient = value_and_gradient(truth, point)
        samples.append(Sample(point, value, 0, directions, gradient @ directions, 0))
    model = Kriging(samples)
    for sample in samples:
        value, gradient = value_and_gradient(model, sample.point)
        assert value == pytest.approx(sample.value, abs=1e-4)
        assert gradient @ sample.directions == pytest.approx(sample.slopes, abs=1e-4)
    between = torch.tensor([0.2, -0.3, 0.1], dtype=torch.float64)
    assert float(model(between)) == pytest.approx(float(truth(between)), abs=0.01)
