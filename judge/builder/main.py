"""The builder process: one build, in its scratch folder."""

import socket
from pathlib import Path

from judge.builder.plan import Plan
from judge.builder.stock import build_stock
from judge.protocol.channel import Channel
from judge.sandbox.process import Spawner


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    channel: Channel[Plan] = Channel(connection, Plan)
    channel.send(build_stock(channel.receive(), scratch))
    channel.receive()  # The scratch folder goes when this process does, so stay until the owner hangs up.
