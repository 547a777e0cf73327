"""A shell in a sandbox, and listeners on loopback for it to call."""

import http.server
import itertools
import threading
from contextlib import contextmanager
from pathlib import Path

from support import eventually

# It runs each script that appears in its folder, and leaves the output beside it.
SERVANT = """mkdir -p .jobs; echo '*' > .jobs/.gitignore
while :; do for job in .jobs/*.sh; do
  [ -e "$job" ] && { sh "$job" > "$job.new" 2>&1; echo "status $?" >> "$job.new"; rm "$job"; mv "$job.new" "$job.out"; }
done; sleep 0.02; done"""


class Box:
    def __init__(self, roost, name="box", **options):
        self.roost, self.name, self._serials = roost, name, itertools.count()
        self.pane = roost.new(name, "shell", args=["sh", "-c", SERVANT], sandbox=True, **options)
        self.folder = Path(self.pane["cwd"])
        eventually((self.folder / ".jobs/.gitignore").exists, "the sandbox to start")

    def begin(self, script):
        """Returns a function that waits for the script's end, and gives its output and whether it succeeded."""
        job = self.folder / f".jobs/{self.name}{next(self._serials)}.sh"
        job.with_suffix(".draft").write_text(script)
        job.with_suffix(".draft").rename(job)

        def end():
            eventually(Path(f"{job}.out").exists, f"{script!r} to end")
            said, _, status = Path(f"{job}.out").read_text().rpartition("status ")
            return said.strip(), status == "0\n"

        return end

    def can(self, script):
        return self.begin(script)()[1]

    def says(self, script):
        said, succeeded = self.begin(script)()
        assert succeeded, said
        return said


@contextmanager
def listening():
    """It answers any request, a proxy's too, with `hello`, and notes it in `seen`."""

    class Handler(http.server.BaseHTTPRequestHandler):
        protocol_version = "HTTP/1.1"

        def do_GET(self):
            body = self.rfile.read(int(self.headers.get("Content-Length", 0)))
            server.seen.append((self.requestline, self.headers.get("Proxy-Authorization"), body))
            self.wfile.write(b"HTTP/1.1 200 OK\r\nContent-Length: 5\r\n\r\nhello")

        do_POST = do_GET

        def do_CONNECT(self):
            server.seen.append((self.requestline, self.headers.get("Proxy-Authorization"), b""))
            self.wfile.write(b"HTTP/1.1 200 OK\r\n\r\n")

    with http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        server.seen, server.port = [], server.server_address[1]
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        yield server
        server.shutdown()
