"""Changes that trade an elastic-net cost against a reward, in closed form for each column.

With d the change in standard deviations, w the column's weight and t the effort, minimise

    sparsity · w|d| + (w d)² + t · (stiffness · d² − appeal · d)

A category's change is 0 or 1, and its appeal already holds its whole reward.
"""

import numpy as np

from whodunit_core.arrays import Floats
from whodunit_core.recourse.search import Lender, Path, column_appeal


def elastic_path(
    lender: Lender,
    start: Floats,
    input_appeal: Floats,
    *,
    sparsity: float = 0.0,
    stiffness: float = 0.0,
) -> Path:
    space = lender.space
    appeal, levels = column_appeal(lender, start, input_appeal)
    strength, stride = np.abs(appeal), np.sign(appeal) * space.scale
    entry, squared = sparsity * space.weights, space.weights**2

    def candidates(efforts: Floats) -> Floats:
        effort = efforts[:, None]
        excess = np.maximum(effort * strength - entry, 0)
        numbers = start + stride * excess / (2 * (squared + effort * stiffness))
        categories = np.where(excess > squared, levels, start)
        return space.move(start, np.where(space.is_category, categories, numbers))

    return candidates
