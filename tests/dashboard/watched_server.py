"""The `whodunit` command, logging each host that its process binds, looks up or reaches."""

import sys

from whodunit_core.cli.main import main


def log_host(event, arguments):
    if event in ("socket.getaddrinfo", "socket.gethostbyname"):
        print(f"HOST {arguments[0]}", flush=True)
    elif event in ("socket.bind", "socket.connect", "socket.sendto"):
        address = arguments[1]
        if isinstance(address, tuple):
            print(f"HOST {address[0]}", flush=True)


if __name__ == "__main__":
    sys.addaudithook(log_host)
    sys.exit(main())
