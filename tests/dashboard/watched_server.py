"""The `whodunit` command, or `streamlit run`. It logs where the package lies, each slow library
that it loads, and each host that it or its workers bind, look up or reach. Any host but loopback
is then refused."""

import sys
from contextlib import suppress

SLOW = ("numba", "sklearn", "streamlit", "torch")
LOOPBACK = {"127.0.0.1", "::1", "localhost"}


def log_host(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        host = arguments[0]
    elif event in ("socket.bind", "socket.connect", "socket.sendto"):
        if not isinstance(arguments[1], tuple):
            return
        host = arguments[1][0]
    else:
        return
    print(f"HOST {host}", flush=True)
    if host not in LOOPBACK:
        raise PermissionError(f"{host} is not loopback")


class ImportLog:
    def find_spec(self, name, *_):
        if name in SLOW:
            print(f"LOADING {name}", flush=True)


if __name__ == "__main__":
    sys.addaudithook(log_host)
    sys.meta_path.insert(0, ImportLog())
    import whodunit_dashboard

    print(f"PACKAGE {whodunit_dashboard.__file__}", flush=True)
    with suppress(ImportError):  # A benchmark also serves releases that have no worker.
        from whodunit_dashboard import worker

        watch = f"sys.addaudithook(runpy.run_path({__file__!r})['log_host'])"
        worker.START = f"import runpy, sys; {watch}; {worker.START}"
    if sys.argv[1] == "run":
        from streamlit.web.cli import main
    else:
        from whodunit_core.cli.main import main

    sys.exit(main())
