"""A runner's connection to the referee, and the memory they share."""

import os
import socket
import threading
from pathlib import Path

from judge.common.errors import JudgeError
from judge.common.text import size_text
from judge.devices.base import Device
from judge.devices.choice import open_device
from judge.devices.gate import Gate
from judge.devices.shared_memory import HostMemory
from judge.protocol.arena import Arena
from judge.protocol.builds import BuildFailed, BuildReply, BuildSpec, Built
from judge.protocol.channel import Channel
from judge.protocol.messages import Done, NeedBuild, NeedMemory, Open, Opened, Request, Share
from judge.protocol.values import Area


class Link:
    def __init__(self, connection: socket.socket, scratch: Path) -> None:
        self.channel: Channel[Request] = Channel(connection, Request, takes_files=True)
        self.arena = Arena()
        self._building = threading.Lock()
        opening = self.channel.receive()
        assert isinstance(opening, Open)
        self._gate = Gate(self.channel.take_file())
        self.device: Device = open_device(opening.device)
        exports_memory = self.device.start_runner(self._gate)
        self.kernel_watch = self.device.kernel_watch(scratch)
        self.channel.send(Opened(exports_memory))

    def attach(self, share: Share) -> None:
        descriptor = self.channel.take_file()
        memory = HostMemory() if share.is_on_host else self.device.shared_memory
        try:
            self.arena.segments[share.area].append(memory.attach(descriptor, share.size))
        finally:
            os.close(descriptor)
        self.channel.send(Done())

    def grow(self, area: Area, size: int) -> None:
        self.channel.send(NeedMemory(area, size))
        share = self.channel.receive()
        if not isinstance(share, Share):
            raise MemoryError(f"no room for a copy of {size_text(size)} to share with the referee")
        self.attach(share)

    def build(self, spec: BuildSpec) -> BuildReply:
        # Entries may build from several threads.
        with self._building:
            self.channel.send(NeedBuild(spec))
            reply = self.channel.receive()
        if not isinstance(reply, Built | BuildFailed):
            raise JudgeError("a build was asked for while no call was under way")
        if isinstance(reply, Built):
            self.kernel_watch.note_library(Path(reply.path))
        return reply
