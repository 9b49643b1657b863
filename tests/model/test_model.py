from functools import partial

import numpy as np
import pytest
import torch
from sklearn.linear_model import LogisticRegression
from sklearn.metrics import roc_auc_score

from tests.applicants import applicants, fitted
from whodunit_core.model import fitting
from whodunit_core.model.cross_entropy import BLOCK_ROWS, cross_entropy
from whodunit_core.model.fitting import weight_decay
from whodunit_core.model.network import Architecture, Linearisation


def fit(*arguments):
    return np.array([optimum.parameters for optimum in fitting.fit(*arguments)])


def plain_margins(architecture, parameters, points):
    *hidden, (weights, bias) = architecture.layers(parameters)
    for hidden_weights, hidden_bias in hidden:
        raw = points @ hidden_weights + hidden_bias
        points = (raw + (raw * raw + 1).sqrt() - 1) / 2
    return (points @ weights + bias).squeeze(-1)


@pytest.fixture
def problem():
    random = np.random.default_rng(0)
    points = random.normal(size=(200, 4)).astype(np.float32)
    return torch.tensor(points), points @ [2, -1, 0.5, 0] + random.logistic(size=200) > 1


@pytest.mark.slow
@pytest.mark.parametrize("sizes", [(4, 32, 16, 1), (4, 1)])
def test_the_written_out_derivatives_equal_autograds(sizes):
    architecture, random = Architecture(sizes), torch.Generator().manual_seed(0)
    shapes = [(3, architecture.parameter_count)] * 2 + [(3, 7, 4), (3, 7)]
    parameters, direction, points, weights = (
        torch.randn(shape, generator=random, dtype=torch.float64) for shape in shapes
    )
    ours = Linearisation(architecture, parameters, points)

    margins, pull = torch.func.vjp(partial(plain_margins, architecture), parameters, points)
    _, pushed = torch.autograd.functional.jvp(
        lambda moved: plain_margins(architecture, moved, points), parameters, direction
    )
    torch.testing.assert_close(ours.margins, margins)
    torch.testing.assert_close(ours.pull(weights), pull(weights)[0])
    torch.testing.assert_close(ours.input_slopes(), pull(torch.ones_like(weights))[1])
    torch.testing.assert_close(ours.push(direction), pushed)


def test_the_compiled_loss_and_gradient_equal_autograds():
    architecture, random = Architecture((4, 32, 16, 1)), torch.Generator().manual_seed(0)
    rows = BLOCK_ROWS + 7
    shapes = [(3, architecture.parameter_count), (rows, 4), (3, rows), (3, rows)]
    parameters, points, signs, shares = (torch.randn(shape, generator=random) for shape in shapes)
    arrays = [each.numpy() for each in (parameters, points, signs.sign_(), shares.abs_())]
    losses, gradients = cross_entropy(architecture.sizes, *arrays)

    margins = plain_margins(architecture, parameters.requires_grad_(), points)
    expected = (shares * torch.nn.functional.softplus(signs * margins)).sum(1)
    expected.sum().backward()
    assert losses == pytest.approx(expected.detach().numpy(), rel=1e-5)
    assert gradients == pytest.approx(parameters.grad.numpy(), rel=1e-3, abs=1e-2)


def test_logistic_regression_equals_scikit_learns(problem):
    points, labels = problem
    architecture = Architecture((4, 1))
    decay = weight_decay(architecture, 200)[0].item()
    reference = LogisticRegression(C=1 / (200 * decay), class_weight="balanced", tol=1e-8)
    reference.fit(points.numpy(), labels)

    (ours,) = fit(architecture, points, labels, np.ones((1, 200)), np.zeros(5, np.float32))
    assert ours[0] > 1
    assert ours == pytest.approx([*reference.coef_[0], *reference.intercept_], abs=0.01)


def test_copies_fitted_together_equal_copies_fitted_alone(problem):
    points, labels = problem
    architecture, random = Architecture((4, 32, 16, 1)), np.random.default_rng(1)
    start, weights = architecture.starting_parameters(random), random.integers(0, 3, (3, 200))

    together = fit(architecture, points, labels, weights, start)
    alone = np.concatenate([fit(architecture, points, labels, row[None], start) for row in weights])
    margins = [
        plain_margins(architecture, torch.tensor(each), points) for each in (together, alone)
    ]
    assert (margins[0][0] - margins[0][1]).abs().max() > 0.3
    torch.testing.assert_close(*margins, atol=0.03, rtol=0)


def test_a_row_of_weight_zero_has_no_say(problem):
    points, labels = problem
    architecture = Architecture((4, 32, 16, 1))
    start = architecture.starting_parameters(np.random.default_rng(0))
    kept = np.arange(200) >= 50
    one, other = (
        fit(architecture, points, each, kept[None], start) for each in (labels, labels ^ ~kept)
    )
    assert np.array_equal(one, other)


def test_a_refit_from_the_full_model_ends_where_one_from_scratch_does():
    audit = fitted(applicants())
    split, full = audit.splits[0], audit.models[0][0]
    rows, poor = split.held_out.values, split.train.values[:, 0] < 52
    kept = np.array([split.train.labels | poor, np.arange(len(poor)) % 50 > 0])
    for cold, warm in zip(split.refit(kept), split.refit(kept, near=full), strict=True):
        moved = np.abs(cold.margins(rows) - full.margins(rows)).mean()
        assert np.abs(cold.margins(rows) - warm.margins(rows)).mean() < 0.1 * moved


def test_margins_and_slopes_in_numpy_equal_pytorchs():
    audit = fitted(applicants())
    model, rows = audit.models[0][0], audit.dataset.values
    expected = model.linearised(points := model.points(rows))
    assert model.margins(rows) == pytest.approx(expected.margins[0].numpy(), abs=1e-5)
    assert model.slopes_at(points) == pytest.approx(expected.input_slopes()[0].numpy(), abs=1e-5)


def test_the_network_learns_a_curve_that_a_line_cannot():
    frame = applicants(1_200)
    frame["outcome"] = np.where((frame["income"] - 50).abs() < 7, "yes", "no")

    def held_out_auc(model):
        audit = fitted(frame, model=model)
        rows = audit.splits[0].held_out
        return roc_auc_score(rows.labels, audit.reported(0).margins(rows.values))

    assert held_out_auc("logistic") < 0.6
    assert held_out_auc("network") > 0.9


def test_a_missing_number_is_filled_from_training_rows_only():
    frame = applicants()
    frame.loc[::10, "debt"] = np.nan
    for split in fitted(frame, model="logistic").splits:
        known = split.train.values[:, 1][~np.isnan(split.train.values[:, 1])]
        assert split.encoder.fill[1] == np.sort(known)[(len(known) - 1) // 2]
        assert np.isfinite(split.encoder.encode(split.held_out.values)).all()


def test_the_acceptance_rate_can_be_set():
    audit = fitted(applicants(), acceptance_rate=0.8)
    accepted = audit.reported(0).margins(audit.splits[0].train.values) > 0
    assert accepted.mean() == pytest.approx(0.8, abs=0.01)
