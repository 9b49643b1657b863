"""The `whodunit` command, logging each host that it binds, looks up or reaches, and each slow
library with the thread that loads it."""

import sys
import threading

SLOW = ("numba", "sklearn", "streamlit", "torch")


def log_host(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print(f"HOST {arguments[0]}", flush=True)
    elif event in ("socket.bind", "socket.connect", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple):
            print(f"HOST {address[0]}", flush=True)


class ImportLog:
    def find_spec(self, name, *_):
        if name in SLOW:
            print(f"LOADING {name} IN {threading.current_thread().name}", flush=True)


if __name__ == "__main__":
    sys.addaudithook(log_host)
    sys.meta_path.insert(0, ImportLog())
    from whodunit_core.cli.main import main

    sys.exit(main())
