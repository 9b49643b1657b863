"""What to know about an audit of the user's own model."""

from collections.abc import Iterator

import numpy as np
from sklearn.metrics import roc_auc_score

from whodunit_core import cautions
from whodunit_core.model.crossfit import CrossFit

MOST_DISAGREEMENT = 0.1


def own_model_warnings(fit: CrossFit) -> Iterator[cautions.Doubt]:
    if fit.config.has_own_model:
        for feature, cells in zip(fit.dataset.features, fit.dataset.values.T, strict=True):
            if protected := set(feature.columns) & set(fit.config.protected_columns):
                yield cautions.ModelReads(min(protected), "protected")
            elif feature.fixed and np.ptp(cells):
                yield cautions.ModelReads(feature.name, "no measurement")
    if fit.given:
        rows = fit.splits[0].train.values
        differ = (fit.given.margins(rows) > 0) != (fit.models[0][0].margins(rows) > 0)
        if differ.mean() > MOST_DISAGREEMENT:
            yield cautions.CloneDisagrees(float(differ.mean()))


def own_model_notices(fit: CrossFit) -> Iterator[cautions.Note]:
    if fit.given:
        pairs = [(split.held_out, fit.models[split.fold][0]) for split in fit.splits]
        labels = np.concatenate([rows.labels for rows, _ in pairs])
        margins = np.concatenate([clone.margins(rows.values) for rows, clone in pairs])
        yield cautions.MayHaveSeenRows(float(roc_auc_score(labels, margins)))
