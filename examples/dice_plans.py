"""Audit the plans that DiCE (Mothilal, Sharma and Tan) makes. It needs `pip install dice-ml`.

From the clone: whodunit audit FILE ... --method examples.dice_plans:generate --effort quick
"""

from contextlib import suppress
from typing import Any

import dice_ml
import pandas as pd
from raiutils.exceptions import UserConfigValidationException

OUTCOME = "accepted by the model"


def generate(model: Any, rejected: pd.DataFrame, training: pd.DataFrame) -> pd.DataFrame:
    """Two offers for each rejected row, under that row's index. Whodunit keeps the cheaper."""
    known = pd.concat([training, rejected], ignore_index=True)
    known[OUTCOME] = model.predict(known)
    numbers = list(training.select_dtypes("number"))
    data = dice_ml.Data(dataframe=known, continuous_features=numbers, outcome_name=OUTCOME)
    dice = dice_ml.Dice(data, dice_ml.Model(model, backend="sklearn"), method="random")
    offers = [rejected.iloc[:0]]
    for row in rejected.index:
        # DiCE raises this when it finds nothing, and the row then has no recourse.
        with suppress(UserConfigValidationException):
            explanation = dice.generate_counterfactuals(
                rejected.loc[[row]], 2, desired_class=1, random_seed=0, posthoc_sparsity_param=0
            )
            plans = explanation.cf_examples_list[0].final_cfs_df
            offers.append(plans.set_axis([row] * len(plans)))
    return pd.concat(offers)
