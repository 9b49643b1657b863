"""Start the server with the project's settings, from a clone or a wheel and from any folder."""

import os
import pickle
import signal
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import ExitStack, asynccontextmanager, suppress
from functools import partial
from pathlib import Path
from typing import Any

import cloudpickle
import streamlit as st
from starlette.middleware import Middleware
from streamlit import config as streamlit_config

from whodunit_core.facade import CancelledError, Compute, InputError, ModelFile, limits
from whodunit_dashboard import SHIPPED, services, tasks
from whodunit_dashboard.access import Access, Gate
from whodunit_dashboard.parts import freshness
from whodunit_dashboard.parts.write import show_error
from whodunit_dashboard.served_model import OwnModel, ServedModel, trials
from whodunit_dashboard.worker import Worker

PACKAGE = Path(__file__).resolve().parent
LAST_PORT = 65_535
COMPILER_NICENESS = 9
"""Beyond a worker's, so that it takes only what pages and jobs leave."""


def serve(
    *,
    port: int | None,
    host: str,
    open_browser: bool,
    compute: Compute,
    model_name: str | None = None,
    model: Any = None,
    build_model: Callable[[], Any] | None = None,
    warm_up: Callable[[threading.Event], None] | None = None,
) -> None:
    """Serve until interrupted. Without `port`, the first free one from 8501 is used.

    `build_model` is called only in worker processes, and a `model` is copied to them.
    `warm_up` is the caller's own, and runs in a thread beside the server.
    """
    if port is not None and not 1 <= port <= LAST_PORT:
        raise InputError(f"The port must be from 1 to {LAST_PORT}; got {port}.")
    _ignore_other_settings()
    access, stopping = Access.from_environment(host), threading.Event()
    with ExitStack() as at_end:
        worker, compiler = Worker(tasks.load_libraries), Worker(niceness=COMPILER_NICENESS)
        for stop in (worker.close, compiler.close, trials.close, stopping.set):
            at_end.callback(stop)
        worker.start()
        if model is not None and not isinstance(model, ModelFile):
            build_model = partial(pickle.loads, cloudpickle.dumps(model))
        if build_model:
            model = OwnModel(build_model).load()
        shared = services.start(access, compute, ServedModel(model_name, model), worker)
        at_end.callback(shared.jobs.stop_all)
        threading.Thread(target=_compile_kernels, args=(compiler, stopping), daemon=True).start()
        if warm_up:
            threading.Thread(target=warm_up, args=(stopping,), daemon=True).start()
        _listen(access, host, port, open_browser)
    print("Stopped. Your audits and decisions are saved.")


def _compile_kernels(compiler: Worker, stopping: threading.Event) -> None:
    """Into numba's cache, where the worker finds them. If this fails, it compiles its own."""
    with suppress(CancelledError, InputError):
        compiler.call(tasks.compile_kernels, stopping)
    compiler.close()


def _listen(access: Access, host: str, port: int | None, open_browser: bool) -> None:
    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        _acknowledge_ctrl_c()
        address = page_address(host, st.get_option("server.port"))
        print(f"Whodunit is at {address} (Ctrl+C stops it)", flush=True)
        if open_browser:
            threading.Timer(0.5, webbrowser.open, [address]).start()
        yield

    app = st.App(
        PACKAGE / "app.py",
        lifespan=lifespan,
        routes=[freshness.ROUTE],
        middleware=[Middleware(Gate)],
        on_script_error=show_error,
    )
    try:
        with suppress(KeyboardInterrupt):
            app.run(config=server_options(access, port))
    except OSError as error:
        raise InputError(f"Cannot listen on {host}: {error.strerror or error}.") from error


def _acknowledge_ctrl_c() -> None:
    """The web server's own handler says nothing, and then waits for open requests."""
    shut_down = signal.getsignal(signal.SIGINT)

    def heard(number: int, frame: Any) -> None:
        os.write(1, b"Stopping...\n")
        shut_down(number, frame)  # type: ignore[operator, misc]

    if callable(shut_down) and threading.current_thread() is threading.main_thread():
        signal.signal(signal.SIGINT, heard)


def _ignore_other_settings() -> None:
    """What the user has set for their own apps, such as a base path or a web font, is not for this
    one. Streamlit has no switch for that."""
    streamlit_config.get_config_files = lambda file_name: []
    for name in [name for name in os.environ if name.startswith("STREAMLIT_")]:
        del os.environ[name]


def server_options(access: Access, port: int | None) -> dict[str, Any]:
    """Every option by its dotted name."""
    path = SHIPPED / ".streamlit" / "config.toml"
    options = _dotted(tomllib.loads(path.read_text(encoding="utf-8")))
    options["server.address"] = access.address
    options["server.allowedHosts"] = access.allowed_hosts
    options["server.maxUploadSize"] = limits.MAX_FILE_BYTES // limits.MEGABYTE
    if port is not None:
        options["server.port"] = port
    return options


def page_address(host: str, port: int) -> str:
    if host in ("0.0.0.0", "::"):
        host = "localhost"
    return f"http://[{host}]:{port}" if ":" in host else f"http://{host}:{port}"


def _dotted(section: Mapping[str, Any], prefix: str = "") -> dict[str, Any]:
    options = {}
    for name, value in section.items():
        if isinstance(value, Mapping):
            options.update(_dotted(value, f"{prefix}{name}."))
        else:
            options[prefix + name] = value
    return options
