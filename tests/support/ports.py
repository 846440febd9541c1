"""Loopback ports for the servers that tests start."""

import socket
import sys
from collections import deque

# Far more than one test asks for, and far fewer than a process may have open.
MOST_RESERVED = 64

_reserved: deque[socket.socket] = deque()


def free_port() -> int:
    """On Linux no other socket is given this port by chance, while its server starts or restarts.

    The socket that reserves it never listens, so it refuses connections and lets a server bind beside it.
    """
    holder = socket.socket()
    holder.bind(("127.0.0.1", 0))
    port = int(holder.getsockname()[1])
    if sys.platform == "linux":
        for option in (socket.SO_REUSEADDR, socket.SO_REUSEPORT):
            holder.setsockopt(socket.SOL_SOCKET, option, 1)
        _reserved.append(holder)
        if len(_reserved) > MOST_RESERVED:
            _reserved.popleft().close()
    else:
        holder.close()
    return port


def is_open(port: int) -> bool:
    with socket.socket() as probe:
        return probe.connect_ex(("127.0.0.1", port)) == 0
