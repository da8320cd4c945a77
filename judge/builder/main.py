"""The builder process: one build, in its scratch folder."""

import socket
from pathlib import Path

from judge.builder.emulated import build_emulator, build_for_emulator, try_nvcc
from judge.builder.plan import Plan, RuntimePlan
from judge.builder.thin.build import build_thin
from judge.builder.thin.library import build_runtime
from judge.builder.thin.own_errors import with_proof
from judge.builder.torch_build import compile_extension
from judge.protocol.builds import BuildReply
from judge.protocol.channel import Channel
from judge.sandbox.process import Spawner


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    channel: Channel[Plan | RuntimePlan] = Channel(connection, Plan | RuntimePlan)
    channel.send(_build(channel.receive(), scratch))
    channel.receive()  # The scratch folder goes when this process does, so stay until the owner hangs up.


def _build(plan: Plan | RuntimePlan, folder: Path) -> BuildReply:
    if isinstance(plan, RuntimePlan):
        return (build_runtime if plan.kind == "thin" else build_emulator)(plan, folder)
    if plan.emulator:
        return build_for_emulator(plan, plan.emulator, folder)
    if plan.trial:
        reply = try_nvcc(plan, folder)
        return with_proof(reply, plan.toolchain, folder) if plan.runtime else reply
    if plan.runtime:
        return with_proof(build_thin(plan, plan.runtime, folder), plan.toolchain, folder)
    options = plan.write_files(folder / "root")
    return compile_extension(
        plan.spec.name, options, plan.toolchain, plan.spec.architectures, folder, (), plan.spec.with_cuda
    )
