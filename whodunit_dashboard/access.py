"""Whose audits a request may see.

A browser on this machine is the one local owner. Anyone else is known by the header that a login
proxy sets or, without one, by a random cookie.
"""

import hashlib
import ipaddress
import os
from collections.abc import Mapping
from dataclasses import dataclass

from whodunit_core.storage.logs.entries import LOCAL_OWNER

VISITOR_COOKIE = "whodunit_visitor"
LOOPBACK_NAMES = ("localhost", "127.0.0.1", "::1")
PROXY_HEADERS = frozenset(
    {"forwarded", "via", "x-forwarded-for", "x-forwarded-host", "x-forwarded-proto", "x-real-ip"}
)


@dataclass(frozen=True)
class Access:
    """`address` is the one that the server binds; `hosts` are its public names."""

    address: str
    hosts: tuple[str, ...] = ()
    user_header: str | None = None

    @classmethod
    def from_environment(cls, address: str) -> "Access":
        hosts = os.environ.get("WHODUNIT_HOSTS", "").replace(",", " ").split()
        return cls(address, tuple(hosts), os.environ.get("WHODUNIT_USER_HEADER") or None)

    @property
    def on_loopback(self) -> bool:
        try:
            return ipaddress.ip_address(self.address).is_loopback
        except ValueError:
            return self.address == "localhost"

    @property
    def allowed_hosts(self) -> list[str]:
        """The Host headers to answer. A fixed list stops another site from posing as this one."""
        if self.on_loopback or self.hosts:
            return list(dict.fromkeys([*LOOPBACK_NAMES, self.address, *self.hosts]))
        # Cookies belong to a host name, so a borrowed name only makes a new, empty visitor.
        return ["*"]

    def owner(self, headers: Mapping[str, str], cookies: Mapping[str, str]) -> str | None:
        """The owner behind a request, or None if it proves no identity."""
        headers = {name.lower(): value for name, value in headers.items()}
        if self.user_header:
            user = headers.get(self.user_header.lower(), "").strip()
            return f"user:{user}" if user else None
        if self.on_loopback and not self.hosts and PROXY_HEADERS.isdisjoint(headers):
            return LOCAL_OWNER
        token = cookies.get(VISITOR_COOKIE)
        # Hashed, so that a copy of the database lets nobody pose as a visitor.
        return f"visitor:{hashlib.sha256(token.encode()).hexdigest()}" if token else None
