"""From how a figure depends on the model's margins to how it depends on each row's weight.

At the optimum of the training loss L, raising the weight of row i moves the parameters by
−H⁻¹ ∂∇L/∂wᵢ (Koh and Liang 2017). H is the Gauss-Newton matrix plus the weight decay. One
conjugate-gradient solve and one Jacobian-vector product then score every row.
"""

from dataclasses import dataclass

import numpy as np
from scipy.sparse.linalg import LinearOperator, cg

from whodunit_core.arrays import Bools, Floats
from whodunit_core.model.differentiable import Differentiable
from whodunit_core.model.fitting import balanced, weight_decay
from whodunit_core.model.interface import Fitted
from whodunit_core.model.split import Split
from whodunit_core.runtime import checkpoint

SOLVER_STEPS = 100
SOLVER_TOLERANCE = 1e-3


@dataclass(frozen=True, eq=False)
class Response:
    """The figure's gradient in the parameters, times H⁻¹."""

    model: Differentiable
    direction: Floats

    @classmethod
    def solve(
        cls, split: Split, fitted_model: Fitted, points: Floats, by_margin: Floats
    ) -> "Response":
        """For a figure that moves by `by_margin` for each unit of margin at encoded `points`."""
        model, train = fitted_model.gradients, split.train
        assert model is not None
        gradient = model.linearised(points).pull(model.tensor(by_margin)[None])[0].cpu().numpy()
        fitted = model.linearised(model.encoder.encode(train.values))
        chances = fitted.margins.sigmoid()
        shares = model.tensor(balanced(np.ones(len(train)), train.labels))
        curvature = shares * chances * (1 - chances)
        decay = weight_decay(model.architecture, len(train), model.device)

        def times_hessian(vector: Floats) -> Floats:
            checkpoint()
            direction = model.tensor(vector)[None]
            product = fitted.pull(curvature * fitted.push(direction)) + decay * direction
            return product[0].cpu().numpy()

        hessian = LinearOperator((len(gradient),) * 2, times_hessian, dtype=np.float32)
        return cls(model, cg(hessian, gradient, rtol=SOLVER_TOLERANCE, maxiter=SOLVER_STEPS)[0])

    def influence(self, values: Floats, labels: Bools) -> Floats:
        """The figure's derivative in each row's weight, for a model of exactly these rows.

        The model may have been fitted on a sample of them. Classes are balanced again after any
        change, so a row counts by how it differs from the mean of its own class.
        """
        model, pulls = self.model, np.empty(len(labels))
        direction = model.tensor(self.direction)[None]
        for start in range(0, len(labels), model.chunk_rows):
            checkpoint()
            rows = slice(start, start + model.chunk_rows)
            at_rows = model.linearised(model.encoder.encode(values[rows]))
            residuals = model.tensor(labels[rows]) - at_rows.margins.sigmoid()
            pulls[rows] = (residuals * at_rows.push(direction))[0].cpu().numpy()
        for members in (labels, ~labels):
            pulls[members] = (pulls[members] - pulls[members].mean()) / (2 * members.sum())
        return pulls
