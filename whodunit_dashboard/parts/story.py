"""The damaged sample's answer key, set beside what the audit found."""

import hashlib
from functools import cache

import pandas as pd

from whodunit_core import AuditResult
from whodunit_core.presentation.formatting import count
from whodunit_dashboard.library import OpenAudit
from whodunit_dashboard.parts import figures, text
from whodunit_dashboard.samples import SAMPLES


def planted_rows(audit: OpenAudit) -> pd.Index | None:
    """None unless the table is a sample that has an answer key."""
    return _answer_keys().get(audit.result.table.sha256)


def tell(audit: OpenAudit) -> None:
    planted = planted_rows(audit)
    if planted is None:
        return
    flags = audit.result.rows["flag"]
    caught, flagged = int(flags.loc[planted].sum()), int(flags.sum())
    text.notice(
        f"The flags catch {caught:,} of the {len(planted):,} rows planted in this sample, and "
        f"{count(flagged - caught, 'other row')}. {_effect(audit.result)}",
        "good",
    )


def _effect(result: AuditResult) -> str:
    """The sentence with which Effect opens on the same refit."""
    compared = result.summary.without_flagged
    return figures.what_it_did(result, compared, "Removing them") if compared else ""


@cache
def _answer_keys() -> dict[str, pd.Index]:
    return {
        hashlib.sha256(sample.path.read_bytes()).hexdigest(): pd.Index(
            pd.read_csv(sample.answer_key)["whodunit_row"]
        )
        for sample in SAMPLES
        if sample.answer_key
    }
