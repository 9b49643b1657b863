"""What runs in a worker process. It imports no Streamlit, and writes nothing to the store.

Nothing that goes back may hold the user's model: unpickling it would load their code in the server.
"""

from collections.abc import Callable
from dataclasses import fields, replace
from typing import Any

from whodunit_core import facade
from whodunit_core.facade import AuditConfig, AuditResult, Table
from whodunit_dashboard.served_model import ServedModel


def load_libraries() -> None:
    _ = facade.audit
    facade.load_libraries()


def compile_kernels(**_controls: Any) -> None:
    facade.compile_kernels()


def audit(
    table: Table,
    config: AuditConfig,
    model: Any,
    served: ServedModel,
    unfinished: AuditResult | None,
    changed: Callable[[dict[str, Any], bool], None],
    **controls: Any,
) -> None:
    """`changed` hears only of the result's new fields, so that no long array travels twice."""
    sent: dict[str, Any] = {"table": table}

    def publish(result: AuditResult, complete: bool = False) -> None:
        now = {each.name: getattr(result, each.name) for each in fields(AuditResult)}
        new = [name for name, value in now.items() if value is not sent.get(name)]
        sent.update(now)
        result = _as_saved(result)
        changed({name: getattr(result, name) for name in new}, complete)

    if unfinished is not None:
        served.attached_to(unfinished)  # Refuses any model but the audited one.
        model = served.of(unfinished)
    publish(facade.audit(table, config, model=model, on_update=publish, **controls), True)


def follow_up(kind: str, served: ServedModel, result: AuditResult, **options: Any) -> Any:
    """Named here, since the server would have to load the model libraries to send a function."""
    functions: dict[str, Callable[..., Any]] = {
        "what-if": facade.what_if,
        "trace": facade.trace_person,
        "advice": facade.advise,
        "remedies": facade.try_remedies,
    }
    return functions[kind](served.attached_to(result), **options)


def drill(served: ServedModel, result: AuditResult, **controls: Any) -> Any:
    served.attached_to(result)
    return facade.drill(result.table, result.config, model=served.of(result), **controls)


def check(*arguments: Any, **controls: Any) -> AuditResult:
    return _as_saved(facade.reviewable_check(*arguments, **controls))


def _as_saved(result: AuditResult) -> AuditResult:
    return replace(result, own=replace(result.own, learner=None, given=None))
