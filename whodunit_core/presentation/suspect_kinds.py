"""How each kind of suspect is counted and drawn, as its cause says."""

from typing import TYPE_CHECKING

from whodunit_core._lazy import import_turn

if TYPE_CHECKING:
    from whodunit_core.suspicion.causes.cause import SuspectKind


def kind_of(name: str) -> "SuspectKind":
    """A saved audit may hold a kind that no cause has now."""
    # The causes need scikit-learn and numba, which the first page must not wait for.
    with import_turn:
        from whodunit_core.suspicion.causes.cause import SuspectKind
        from whodunit_core.suspicion.causes.registry import CAUSES

    kinds = {kind.name: kind for cause in CAUSES for kind in cause.kinds}
    return kinds.get(name, SuspectKind(name, plural=name))


def counted_suspects(rows: int, name: str) -> str:
    return f"{rows:,} {name if rows == 1 else kind_of(name).plural}"
