"""Applies what was inferred to the features: a number's states, and the sets of dummies."""

from dataclasses import replace

import numpy as np

from whodunit_core.arrays import Bools, Floats
from whodunit_core.config import AuditConfig
from whodunit_core.table.feature import Feature
from whodunit_core.table.inference import Inference
from whodunit_core.table.links.folding import fold
from whodunit_core.table.sources import Sources
from whodunit_core.table.wild import tame_range


def with_states(feature: Feature, values: Floats, config: AuditConfig) -> Feature:
    """`config` is settled, so it holds every code."""
    if feature.is_category or feature.fixed:
        return feature
    codes = tuple(code for code in config.codes.get(feature.name, ()) if (values == code).any())
    if config.edition == 1:
        return replace(feature, codes=codes)
    amounts = values[~np.isnan(values) & ~np.isin(values, codes)]
    return replace(
        feature,
        codes=codes,
        has_blanks=bool(np.isnan(values).any()),
        tame=tame_range(amounts),
        is_switch=bool(feature.decimals == 0 and len(amounts) and np.ptp(amounts) == 1),
    )


def with_dummies_folded(
    features: list[Feature], values: Floats, inference: Inference, usable: Bools, sources: Sources
) -> tuple[list[Feature], Floats]:
    """Each category takes the place of its first dummy. `values` is written to."""
    features, spare = list(features), []
    place_of = {feature.name: place for place, feature in enumerate(features)}
    for link in inference.links:
        if link.kind == "dummies":
            first, *rest = sorted(place_of[name] for name in link.columns)
            flags = {name: inference.flags[name][usable] for name in link.columns}
            taken = {*sources.names, *(feature.name for feature in features)}
            features[first], values[:, first] = fold(link, flags, sources, taken)
            spare += rest
    if not spare:
        return features, values
    kept = [feature for place, feature in enumerate(features) if place not in spare]
    return kept, np.delete(values, spare, axis=1)
