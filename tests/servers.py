"""Servers on loopback: static files that can be told to misbehave, a mock S3, and our own."""

import gzip
import re
import socket
import subprocess
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from urllib.parse import unquote, urlsplit

from shell import PROGRAM


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"
    disable_nagle_algorithm = True

    def do_GET(self):
        server, name = self.server, unquote(urlsplit(self.path).path)  # a proxy gets it all
        path, mood = Path(server.root, name.lstrip("/")), server.mood
        is_part = name.endswith(".parquet")
        status, body = 200 if path.is_file() else 404, b""
        wanted = re.fullmatch(r"bytes=(\d+)-(\d+)", self.headers.get("Range", ""))
        accepts_gzip = "gzip" in self.headers.get("Accept-Encoding", "")
        headers = {}
        if path.is_dir():
            links = "".join(f'<a href="{each.name}/">folder</a>' for each in path.iterdir())
            status, body = server.listing, links.encode() if server.listing == 200 else b""
        elif status == 404:
            status, body = server.missing
        elif mood == "gzips" and accepts_gzip and wanted:
            status = 416  # the range lies past the end of the gzipped file
        elif mood == "gzips" and accepts_gzip:
            body, headers = gzip.compress(path.read_bytes()), {"Content-Encoding": "gzip"}
        else:
            with path.open("rb") as file:
                if wanted and mood != "no ranges":
                    status, start = 206, file.seek(int(wanted[1]))
                body = file.read(int(wanted[2]) + 1 - start if status == 206 else -1)
        if mood == "slow":
            time.sleep(3)
        elif isinstance(mood, int) and is_part:
            status, body = mood, b""
        elif mood == "flips" and is_part:
            body = body[:-20] + bytes([body[-20] ^ 1]) + body[-19:]
        server.sent += len(body)
        server.requests.append((self.path, self.headers.get("Authorization")))
        self.send_response(status)
        for header in (headers | {"Content-Length": str(len(body))}).items():
            self.send_header(*header)
        self.end_headers()
        if self.command == "GET":
            self.wfile.write(body)

    def do_HEAD(self):
        self.do_GET()

    def log_message(self, *arguments):
        pass


class Ipv6Server(ThreadingHTTPServer):
    address_family = socket.AF_INET6


@contextmanager
def serving(root, mood=None, *, listing=404, missing=(404, b""), ipv6=False):
    """`listing` is the status of a folder, and `missing` the reply for a file that is not there."""
    kind, host = (Ipv6Server, "[::1]") if ipv6 else (ThreadingHTTPServer, "127.0.0.1")
    with kind((host.strip("[]"), 0), Handler) as server:
        server.root, server.mood, server.sent, server.requests = root, mood, 0, []
        server.listing, server.missing = listing, missing
        server.url = f"http://{host}:{server.server_port}"
        server.handle_error = lambda *_: None  # a client that gave up
        threading.Thread(target=server.serve_forever, args=(0.01,), daemon=True).start()
        try:
            yield server
        finally:
            server.shutdown()


@contextmanager
def s3_bucket(folder):
    """A mock S3 with the folder in s3://bucket. Yields the environment for its clients."""
    import boto3
    from moto.server import ThreadedMotoServer
    from s3fs import S3FileSystem

    server = ThreadedMotoServer("127.0.0.1", 0, verbose=False)
    server.start()
    endpoint = f"http://127.0.0.1:{server.get_host_and_port()[1]}"
    keys = {"aws_access_key_id": "dummy", "aws_secret_access_key": "dummy"}
    try:
        client = boto3.client("s3", "us-east-1", endpoint_url=endpoint, **keys)
        client.create_bucket(Bucket="bucket")
        for path in filter(Path.is_file, folder.rglob("*")):
            key = str(path.relative_to(folder.parent))
            client.put_object(Bucket="bucket", Key=key, Body=path.read_bytes())
        yield {name.upper(): value for name, value in keys.items()} | {
            "AWS_ENDPOINT_URL": endpoint,
            "AWS_EC2_METADATA_DISABLED": "true",
        }
    finally:
        S3FileSystem.clear_instance_cache()  # a client keeps the address that it was made with
        server.stop()


@contextmanager
def explorer(*arguments, program=PROGRAM, **options):
    """`slidedb serve`, as the address that it prints."""
    command = [program, "serve", "--port", "0", *map(str, arguments)]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True, **options) as process:
        try:
            yield process.stdout.readline().strip()
        finally:
            process.terminate()
