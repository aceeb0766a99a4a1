"""By this mark, watch_network.py tells our own packets from those that have gone round us."""

from __future__ import annotations

import socket

STAND_IN_TTL = 99


def marked(channel: socket.socket) -> socket.socket:
    is_v4 = channel.family == socket.AF_INET
    option = (socket.IPPROTO_IP, socket.IP_TTL) if is_v4 else (socket.IPPROTO_IPV6, socket.IPV6_UNICAST_HOPS)
    channel.setsockopt(*option, STAND_IN_TTL)
    return channel
