"""`whodunit serve`."""

import argparse
import threading

import whodunit_core as core
from whodunit_core.cli.options import compute_from
from whodunit_core.cli.own_code import load_model
from whodunit_dashboard.launch import serve


def run(arguments: argparse.Namespace) -> int:
    serve(
        port=arguments.port,
        host=arguments.host,
        open_browser=not arguments.no_browser,
        compute=compute_from(arguments),
        warm_up=_warm_up,
        model_name=arguments.model,
        model=None if arguments.model is None else load_model(arguments.model),
    )
    return 0


def _warm_up(cancel: threading.Event) -> None:
    _ = core.audit  # By its public name, so that no page imports the same libraries meanwhile.
    from whodunit_core.pipeline import warm_up

    warm_up(cancel)
