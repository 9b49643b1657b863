"""After an installation: compile the kernels in a spare process, ahead of the audits."""

from whodunit_core.runtime.compiling import marker


def compile_kernels() -> None:
    """Into numba's cache, unless that has been done, or there is none.

    The search for suspects has most of the kernels that a first answer needs. It comes before
    PyTorch is even loaded, so that they are ready by the time that an audit gets to them.
    """
    if (done := marker()) is None or done.exists():
        return
    import numpy as np
    import pandas as pd
    from threadpoolctl import threadpool_limits

    from whodunit_core.reading.files import table_of
    from whodunit_core.records.settings import AuditConfig
    from whodunit_core.runtime import Runner
    from whodunit_core.suspicion.scoring import score_suspicion
    from whodunit_core.table.preparation import prepare

    a, b = np.random.default_rng(0).normal(size=(2, 60))
    config = AuditConfig(label="y", favourable=("True",), folds=3)
    dataset = prepare(table_of(pd.DataFrame({"a": a, "b": b, "y": a > 0})), config).dataset
    with threadpool_limits(1):
        score_suspicion(dataset, np.arange(len(a)) % config.folds, config, Runner())
    from whodunit_core.auditing.pipeline import warm_up

    warm_up()
    done.touch()
