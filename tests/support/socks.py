"""A SOCKS5 proxy on loopback that takes every name to one loopback port."""

import select
import socket
import socketserver
import threading


class SocksProxy:
    """`asked` holds the name and port of each connection."""

    def __init__(self, target_port):
        asked = self.asked = []

        class Handler(socketserver.StreamRequestHandler):
            def handle(self):
                read = self.rfile.read
                read(read(2)[1])
                self.wfile.write(b"\5\0")
                assert read(4) == b"\5\1\0\3", "only CONNECT by name"
                asked.append((read(read(1)[0]).decode(), int.from_bytes(read(2))))
                with socket.create_connection(("127.0.0.1", target_port)) as target:
                    self.wfile.write(b"\5\0\0\1" + bytes(6))
                    other = {target: self.connection, self.connection: target}
                    while data := (ready := select.select(other, [], [])[0][0]).recv(65536):
                        other[ready].sendall(data)

        self._server = socketserver.ThreadingTCPServer(("127.0.0.1", 0), Handler)
        self.address = f"127.0.0.1:{self._server.server_address[1]}"
        threading.Thread(target=self._server.serve_forever, args=(0.05,), daemon=True).start()

    def close(self):
        self._server.shutdown()
        self._server.server_close()
