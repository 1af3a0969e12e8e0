"""What `educe serve` does: it listens, says where, and serves until Ctrl-C."""

from __future__ import annotations

import errno
import ipaddress
import os
import signal
import socket
from collections.abc import Sequence
from contextlib import suppress

import click

import educe
from educe import Error, web
from educe.errors import printable
from educe.extras import need
from educe.web.page import title


def serve(source: str, host: str, port: int, names: Sequence[str], trust_clients: bool, language: str | None) -> None:
    uvicorn = need("uvicorn", "web", "serving")
    kb = educe.load(source, language=language)
    with _listen(host, port) as listener:
        app = web.application(kb, hosts=[host.partition("%")[0], *names], trust_clients=trust_clients)
        # uvicorn logs nothing, since its lines would hold what clients have sent.
        quiet = {"log_level": "critical", "access_log": False, "server_header": False}
        server = uvicorn.Server(uvicorn.Config(app, ws="none", timeout_graceful_shutdown=1, **quiet))
        signal.signal(signal.SIGINT, server.handle_exit)
        _announce(title(kb), *listener.getsockname()[:2])
        with suppress(SystemExit):  # how uvicorn says that it could not start
            server.run([listener])
    if not server.started:
        raise Error("the server's workers could not be started")
    click.echo("Stopped.")


def _listen(host: str, port: int) -> socket.socket:
    try:
        found = socket.getaddrinfo(host.strip("[]"), port, type=socket.SOCK_STREAM)
        family, kind, protocol, _, address = min(found, key=lambda each: each[0] != socket.AF_INET)
        listener = socket.create_server(address, family=family, backlog=2048)
    except (socket.gaierror, UnicodeError):
        raise Error(f"cannot listen on {host!r}: there is no such host") from None
    except OSError as error:
        if error.errno == errno.EADDRINUSE:
            raise Error(f"port {port} is in use. Choose another with --port, or --port 0 for any free one") from None
        raise Error(f"cannot listen on {host}, port {port}: {os.strerror(error.errno or 0).lower()}") from None
    # asyncio turns off Nagle's delay only for a socket that names its protocol.
    return socket.socket(family, kind, protocol, listener.detach())


def _announce(title: str, host: str, port: int) -> None:
    address = ipaddress.ip_address(host)
    reached = ("::1" if address.version == 6 else "127.0.0.1") if address.is_unspecified else host
    url = f"http://{f'[{reached}]' if address.version == 6 else reached}:{port}/"
    click.echo(f"Serving {printable(' '.join(title.split()))} at {url} (Ctrl-C stops it)")
    if not address.is_loopback:
        click.echo("Other computers can reach it too, with no password and no encryption.", err=True)
