"""Start the server with the project's settings, from a clone or a wheel and from any folder."""

import os
import sys
import threading
import tomllib
import webbrowser
from collections.abc import AsyncIterator, Callable, Mapping
from contextlib import asynccontextmanager
from pathlib import Path
from typing import Any

import streamlit as st
from starlette.middleware import Middleware
from streamlit import config as streamlit_config

from whodunit_core import Compute, InputError
from whodunit_core.presentation.understanding import limits
from whodunit_dashboard import services, work
from whodunit_dashboard.access import Access
from whodunit_dashboard.gate import Gate
from whodunit_dashboard.parts.text import show_error
from whodunit_dashboard.served_model import ServedModel

PACKAGE = Path(__file__).resolve().parent
LAST_PORT = 65_535
TURN_SECONDS = 0.0005
"""Each part of a page that is sent waits a turn behind the audit. Python's are ten times longer."""


def serve(
    *,
    port: int | None,
    host: str,
    open_browser: bool,
    compute: Compute,
    warm_up: Callable[[threading.Event], None],
    model_name: str | None = None,
    model: Any = None,
) -> None:
    """Serve until interrupted. Without `port`, the first free one from 8501 is used."""
    if port is not None and not 1 <= port <= LAST_PORT:
        raise InputError(f"The port must be from 1 to {LAST_PORT}; got {port}.")
    _ignore_other_settings()
    sys.setswitchinterval(TURN_SECONDS)
    access = Access.from_environment(host)
    shared = services.start(access, compute, ServedModel(model_name, model))

    @asynccontextmanager
    async def lifespan(_app: st.App) -> AsyncIterator[None]:
        address = page_address(host, st.get_option("server.port"))
        print(f"Whodunit is at {address} (Ctrl+C stops it)", flush=True)
        work.start_warm_up(shared, warm_up)
        if open_browser:
            threading.Timer(0.5, webbrowser.open, [address]).start()
        yield
        shared.jobs.stop_all()

    app = st.App(
        PACKAGE / "app.py",
        lifespan=lifespan,
        middleware=[Middleware(Gate)],
        on_script_error=show_error,
    )
    try:
        app.run(config=server_options(access, port))
    except KeyboardInterrupt:
        print("Stopped. Your audits and decisions are saved.")
    except OSError as error:
        raise InputError(f"Cannot listen on {host}: {error.strerror or error}.") from error


def _ignore_other_settings() -> None:
    """What the user has set for their own apps, such as a base path or a web font, is not for this
    one. Streamlit has no switch for that."""
    streamlit_config.get_config_files = lambda file_name: []
    for name in [name for name in os.environ if name.startswith("STREAMLIT_")]:
        del os.environ[name]


def server_options(access: Access, port: int | None) -> dict[str, Any]:
    """Every option by its dotted name."""
    path = PACKAGE / ".streamlit" / "config.toml"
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
