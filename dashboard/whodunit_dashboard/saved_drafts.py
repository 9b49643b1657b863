"""A draft's way into the data folder and back, so that it outlasts a restart."""

import hashlib
import json
from dataclasses import astuple
from typing import Any

from whodunit_core import facade
from whodunit_core.facade import Unrun, UnrunStore, limits, read_table
from whodunit_dashboard import services
from whodunit_dashboard.draft import Draft
from whodunit_dashboard.draft_settings import DEFAULTS, Mistyped

_MISTYPED = ""
"""The key that marks one in JSON. No setting and no column has a blank name."""


def of(owner: str) -> UnrunStore:
    return UnrunStore(services.current().library.store, owner)


def save(owner: str, draft: Draft) -> None:
    """A table that no settings could audit stays in its tab alone, so that none pile up."""
    table, model = draft.table, draft.model_file
    usable_columns = sum(each.can_be_feature for each in draft.profiles.values())
    if len(table.cells) < 2 * limits.MIN_CLASS_ROWS or usable_columns < 2:
        return
    files, model_sha256 = {table.sha256: draft.upload} if draft.upload else {}, None
    if model:
        model_sha256 = draft.derived.fetch(model, lambda: hashlib.sha256(model.data).hexdigest())
        files[model_sha256] = model.data
    choices = draft.settings, list(draft.remembered.items())
    unrun = Unrun(
        token=draft.token,
        name=table.name,
        sha256=table.sha256,
        rows=len(table.cells),
        options=table.options,
        choices=json.dumps(choices, default=lambda slip: {_MISTYPED: astuple(slip)}),
        source=draft.source,
        audit_id=draft.audit_id,
        was_run=not draft.pending,
        model_name=model.name if model else None,
        model_sha256=model_sha256,
    )
    of(owner).keep(unrun, files)


def load(owner: str, unrun: Unrun) -> Draft:
    shared, upload = services.current(), None
    if unrun.source:
        table = shared.library.open(owner, unrun.source).result.table
    else:
        upload = of(owner).read(unrun, unrun.sha256)
        table = read_table(upload, unrun.name, **vars(unrun.options))
    settings, remembered = _as_chosen(json.loads(unrun.choices))
    draft = Draft(table, DEFAULTS | settings, unrun.audit_id, upload=upload, served=shared.model)
    draft.source, draft.remembered = unrun.source, dict(remembered)
    if upload is not None:
        draft.guess = facade.guess_roles(table)
    if unrun.model_name and unrun.model_sha256:
        data = of(owner).read(unrun, unrun.model_sha256)
        draft.model_file = facade.ModelFile(unrun.model_name, data)
    if unrun.was_run and unrun.audit_id:
        draft.mark_run(unrun.audit_id)
    return draft.copy()


def waiting(owner: str) -> list[Unrun]:
    """For each file its latest question, unless that is being run."""
    latest: dict[str, Unrun] = {}
    for unrun in of(owner).questions():
        latest.setdefault(unrun.sha256, unrun)
    running = {job.audit_id for job in services.current().jobs.owned_by(owner) if job.active}
    return [each for each in latest.values() if not (each.was_run and each.audit_id in running)]


def _as_chosen(value: Any) -> Any:
    if isinstance(value, list):
        return tuple(map(_as_chosen, value))
    if not isinstance(value, dict):
        return value
    if _MISTYPED in value:
        return Mistyped(*value[_MISTYPED])
    return {name: _as_chosen(each) for name, each in value.items()}
