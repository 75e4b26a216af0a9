"""Real servers on loopback: PostgreSQL, and plain HTTP."""

import os
import socket
import subprocess
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

from sqlalchemy import NullPool, create_engine

KEYS = {"AWS_ACCESS_KEY_ID": "made-up", "AWS_SECRET_ACCESS_KEY": "made-up", "AWS_EC2_METADATA_DISABLED": "true"}


class Postgres:
    PASSWORD = "made-up-zqxj-password"

    def __init__(self, programs, folder):
        self._programs, self._data = programs, folder / "data"
        self._user = "nobody" if os.geteuid() == 0 else None  # It refuses to run as root.
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        folder.chmod(0o777)
        (folder / "password").write_text(self.PASSWORD)
        self._run(
            "initdb", "--no-sync", "-U", "shoal", "--auth=scram-sha-256", f"--pwfile={folder}/password", "-E", "UTF8"
        )
        self.url = f"postgresql+psycopg://shoal:{self.PASSWORD}@127.0.0.1:{self.port}/postgres"
        self.engine = create_engine(self.url, poolclass=NullPool)

    def start(self):
        options = f"-h 127.0.0.1 -p {self.port} -k {self._data} -F"
        self._run("pg_ctl", "start", "--wait", "-o", options, "-l", self._data / "log")

    def stop(self):
        if (self._data / "postmaster.pid").exists():
            self._run("pg_ctl", "stop", "--wait", "-m", "fast")

    def _run(self, program, *arguments):
        command = [self._programs / program, "-D", self._data, *arguments]
        subprocess.run(command, user=self._user, cwd="/", stdout=subprocess.DEVNULL, check=True)


@contextmanager
def http_server(**methods):
    """Yields its host and port. Each method, such as do_GET, is called with the request's handler."""
    handler = type("Handler", (BaseHTTPRequestHandler,), {"log_message": lambda *_: None, **methods})
    ThreadingHTTPServer.request_queue_size = 128  # DVC opens dozens of connections at once, and five is the default.
    with ThreadingHTTPServer(("127.0.0.1", 0), handler) as server:
        Thread(target=server.serve_forever, args=[0.02], daemon=True).start()
        try:
            yield f"127.0.0.1:{server.server_port}"
        finally:
            server.shutdown()
