"""How a figure depends on each row's weight, for a model that can only be refitted.

To first order, row i moves the margin at a point z by K(z, xᵢ) times its own residual, where K is
the learner's notion of nearness. K is symmetric. So instead of one refit for each row, the points
are added to the training rows, once pulling the way that raises the figure and once the other way,
and the difference is read off at every row at once (the "mirrored influence" of Ko et al. 2024).
Each pair of refits leaves some rows out, which evens out the luck of single trees and gives
residuals of rows that the models did not see.
"""

from dataclasses import dataclass

import numpy as np
from scipy.special import expit

from whodunit_core.arrays import Bools, Floats, Ints
from whodunit_core.model.interface import Fitted, Training
from whodunit_core.model.split import Split

PAIRS = 8
LEFT_OUT_PARTS = 4
ADDED_SHARE = 0.1
LEAST_ADDED = 20
WIDEST_MARGIN = 5.0
"""Beyond this, a forest's log-odds say only that no tree dissented."""
FULL_BUDGET_ROWS = 50_000


@dataclass(frozen=True, eq=False)
class MirroredResponse:
    pairs: list[list[Fitted]]
    """Each pair's model that was pulled to raise the figure, and the one pulled to lower it."""
    seen: Bools
    """(pairs, training rows)"""
    places: Ints
    """The training rows' positions among the rows that will be scored."""
    scale: float

    @classmethod
    def solve(
        cls, split: Split, _model: Fitted, points: Floats, by_margin: Floats
    ) -> "MirroredResponse":
        """For a figure that moves by `by_margin` for each unit of margin at `points`."""
        train, rng = split.train, split.rng("mirror")
        count, total = max(LEAST_ADDED, round(ADDED_SHARE * len(train))), np.abs(by_margin).sum()
        rounds = range(pairs_for(len(split.dataset)) // LEFT_OUT_PARTS)
        parts = [rng.permutation(len(train)) % LEFT_OUT_PARTS for _ in rounds]
        seen = np.array([part != out for part in parts for out in range(LEFT_OUT_PARTS)])
        reach, pairs = np.abs(by_margin).cumsum(), []
        for kept in seen:
            drawn = np.searchsorted(reach, (rng.random() + np.arange(count)) / count * reach[-1])
            rows = train.take(np.r_[np.flatnonzero(kept), np.zeros(count, int)])
            rows.values[-count:], raises = points[drawn], by_margin[drawn] > 0
            labels = np.array([np.r_[train.labels[kept], side] for side in (raises, ~raises)])
            training = Training(
                rows=rows,
                encoder=split.encoder,
                weights=np.ones(labels.shape),
                labels=labels,
                rng=rng,
            )
            pairs.append(split.learner.fit(training))
        # Each row weighs more in these smaller fits than among all the training rows.
        return cls(pairs, seen, split.train_places, total / count * seen.mean())

    def influence(self, values: Floats, labels: Bools) -> Floats:
        moved, chances, unseen_by = np.zeros((3, len(labels)))
        for pair, seen in zip(self.pairs, self.seen, strict=True):
            raised, lowered = (
                (model.margins(values) + model.threshold).clip(-WIDEST_MARGIN, WIDEST_MARGIN)
                for model in pair
            )
            unseen = np.ones(len(labels))
            unseen[self.places[seen]] = 0
            moved += raised - lowered
            chances += unseen * expit((raised + lowered) / 2)
            unseen_by += unseen
        share = len(self.places) / len(labels)
        return self.scale * share * (labels - chances / unseen_by) * moved / len(self.pairs)


def pairs_for(rows: int) -> int:
    return PAIRS if rows <= FULL_BUDGET_ROWS else LEFT_OUT_PARTS
