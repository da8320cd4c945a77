"""The runner process: holds one model and does what the referee asks."""

import gc
import os
import socket
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import BinaryIO

import torch
from msgspec import structs
from torch import nn

from judge.builder.emulated_lines import kernel_places
from judge.common.errors import JudgeError
from judge.devices.accelerator import Accelerator
from judge.emulator.device import RunningGpu
from judge.emulator.faults import KernelError
from judge.problems.sources import Sources
from judge.protocol.channel import ChannelClosedError
from judge.protocol.messages import (
    CheckOutput,
    Counted,
    CountOperations,
    Deferring,
    Done,
    DrawInputs,
    Drawn,
    Drop,
    Emulate,
    Failed,
    Load,
    Loaded,
    Prebuild,
    Prepare,
    Prepared,
    Request,
    RunCalls,
    RunReplica,
    Share,
    ShareSaved,
    Survey,
    Tidy,
    Unload,
    Unloaded,
    Vary,
)
from judge.protocol.values import Container
from judge.runner.arguments import Arguments, parameter_names
from judge.runner.backward import Backward, UpstreamGradients, trained_parameters
from judge.runner.calls import Caller
from judge.runner.checker import run_checker
from judge.runner.converted_model import ConvertedModel
from judge.runner.counting import OperationCounter
from judge.runner.draws import Drawer
from judge.runner.dropout import switch_dropout_off
from judge.runner.extensions import Extensions
from judge.runner.failures import SourceError, describe_failure
from judge.runner.large_draws import LargeDraws
from judge.runner.link import Link
from judge.runner.loading import Program
from judge.runner.other_choices import with_other_choices
from judge.runner.packing import Packer
from judge.runner.prebuilding import prebuild
from judge.runner.replica import Replica
from judge.runner.survey import survey
from judge.runner.triton_cache import unpack_triton_cache
from judge.runner.weights import adopt_weights, align_replica, export_weights, sample_weights
from judge.sandbox.process import Spawner


def main(connection: socket.socket, spawner: Spawner, scratch: Path) -> None:
    Runner(Link(connection, scratch), scratch).serve()


class Runner:
    _loaded: Load
    _reference: Program
    _drawer: Drawer
    _large_draws: LargeDraws

    def __init__(self, link: Link, scratch: Path) -> None:
        self._link = link
        self._scratch = scratch
        self._extensions = Extensions(link.build, scratch, lambda symbol: link.device.note_missing_symbol(symbol))
        self._extensions.install()
        self._caller = Caller(link, self._extensions)
        self._model = nn.Module()  # The calibration kernel runs before any model is loaded.
        self._entry: Program | None = None
        self._backward: Backward | None = None
        self._upstream: UpstreamGradients | None = None
        self._dropout_off = False
        self._saved: BinaryIO | None = None
        self._replicas: dict[int, Replica] = {}
        self._folders: dict[Path, str] = {}
        self._own_code: Sources | None = None

    def serve(self) -> None:
        channel, own_pid = self._link.channel, os.getpid()
        while True:
            request = channel.receive()
            try:
                self._handle(request)
            except ChannelClosedError:
                raise
            except BaseException as error:
                if os.getpid() != own_pid:
                    raise  # A child that foreign code forked is on its way out.
                channel.send(self._failure(self._link.device.root_cause(error)))

    def _failure(self, error: BaseException) -> Failed:
        in_kernel: list[str] = []
        if isinstance(error, KernelError) and self._own_code:
            in_kernel += kernel_places(error, self._extensions.specs, self._own_code)
        return describe_failure(error, self._folders, self._link.device.info.kind != "cpu", in_kernel)

    def _handle(self, request: Request) -> None:
        link = self._link
        match request:
            case Share():
                link.attach(request)
            case RunCalls():
                link.channel.send(self._caller.run(self._calling(self._model), request))
            case RunReplica():
                link.channel.send(self._replica(request).run(request, link))
            case Load():
                self._finish(self._load(request))
            case Prebuild():
                link.channel.send(prebuild(request, self._scratch, lambda: self._extensions.has_loaded_any))
            case Survey():
                self._finish(survey(self._import_reference(request.problem, seed=0), request, link.device.torch_device))
            case CheckOutput():
                self._finish(run_checker(self._reference.function("check_output"), request, link, self._caller.names))
            case Prepare():
                self._finish(self._prepare(request))
            case DrawInputs():
                self._finish(self._draw(request))
            case CountOperations():
                self._finish(self._count(request))
            case Emulate():
                link.device = RunningGpu(request.library, request.seed, request.alignment)
                self._finish(Done())
            case Vary() if isinstance(link.device, RunningGpu):
                link.device.vary(request.descending, request.zeroed)
                self._finish(Done())
            case ShareSaved():
                self._saved = os.fdopen(link.channel.take_file(), "rb")
                self._finish(Done())
            case Drop():
                link.arena.segments[request.area].clear()
                self._finish(Done())
            case Tidy():
                link.device.release_cached_memory()
                self._finish(Done())
            case Unload():
                self._finish(self._unload())
            case _:
                raise JudgeError(f"the runner did not expect {type(request).__name__}")

    def _finish(self, reply: object) -> None:
        self._link.device.after_foreign_code(self._extensions.loaded_any_since_asked())
        self._link.device.synchronize()
        self._link.channel.send(reply)

    def _load(self, request: Load) -> Loaded:
        self._loaded, self._own_code = request, request.entry or request.problem
        self._replicas.clear()
        self._large_draws = LargeDraws(self._link.device.torch_device, partial(self._link.channel.send, Deferring()))
        # The last workload's weights may have to make room.
        self._model, self._backward, self._upstream = nn.Module(), None, None
        loaded = self._load_entry(request.entry) if request.entry else self._load_reference()
        return structs.replace(loaded, large_draws=tuple(self._large_draws.made))

    def _unload(self) -> Unloaded:
        self._replicas.clear()
        self._model, self._backward, self._upstream = nn.Module(), None, None
        self._caller = Caller(self._link, self._extensions)
        del self._reference, self._drawer, self._first_weights
        gc.collect()
        self._link.device.release_cached_memory()
        if isinstance(self._link.device, Accelerator):
            self._link.device.forget_peak_memory()
        return Unloaded(self._link.device.peak_memory())

    def _load_reference(self) -> Loaded:
        self._reference = program = self._import_reference(self._loaded.problem, self._loaded.seed)
        self._caller.names = vars(program.module)
        self._model = model = self._build(program)
        self._upstream = UpstreamGradients(model) if self._loaded.backward else None
        self._drawer, self._first_weights = self._drawer_of(program), sample_weights(model)
        has_checker = hasattr(program.module, "check_output")
        return Loaded(export_weights(model, self._link), parameter_names(model), trained_parameters(model), has_checker)

    def _load_entry(self, entry: Sources) -> Loaded:
        """Builds the entry's model. One import serves all workloads."""
        self._link.kernel_watch.begin()  # It may capture a graph as it loads.
        if self._entry is None:
            unpack_triton_cache(self._loaded.triton_cache, self._scratch)
            reference = self._import_reference(self._loaded.problem, self._loaded.seed)
            self._caller.names = vars(reference.module)
            self._folders[self._scratch / "entry"] = entry.folder
            self._entry = Program(entry, self._scratch / "entry", self._loaded.seed, reference)
        self._model = self._build(self._entry)
        return Loaded(Container("dict", ()))

    def _import_reference(self, problem: Sources, seed: int) -> Program:
        self._folders[self._scratch / "problem"] = problem.folder
        return Program(problem, self._scratch / "problem", seed)

    def _build(self, program: Program) -> nn.Module:
        loaded = self._loaded
        large_draws = self._large_draws if loaded.draws_on_device else None
        return program.build_model(self._link.device.torch_device, loaded.precision, loaded.workload, large_draws)

    def _drawer_of(self, reference: Program) -> Drawer:
        loaded, test_cases = self._loaded, getattr(reference.module, "get_test_inputs", list)
        if loaded.hidden_tests:
            self._folders[self._scratch / "hidden"] = loaded.hidden_tests.folder
            hidden = Program(loaded.hidden_tests, self._scratch / "hidden", loaded.seed, reference)
            os.chdir(self._scratch / "problem")
            # It starts out with the reference's globals, and so with its test cases.
            if getattr(hidden.module, "get_test_inputs", list) is test_cases:
                raise SourceError(f"{loaded.hidden_tests.path} defines no get_test_inputs.")
            test_cases = hidden.function("get_test_inputs")
        get_inputs = reference.generator("get_inputs", loaded.workload)
        return Drawer(
            get_inputs, test_cases, self._link.device.torch_device, self._saved, loaded.precision, self._upstream
        )

    def _prepare(self, request: Prepare) -> Prepared:
        copied = request.weights is not None and adopt_weights(self._model, request.weights, self._link.arena)
        self._dropout_off = request.dropout_off
        self._set_mode(self._model, request.mode)
        self._backward = Backward(self._model, request.trained) if self._loaded.backward else None
        return Prepared(copied)

    def _calling(self, model: nn.Module) -> Callable[..., object]:
        """Gives the function that makes one whole call of a model."""
        return partial(self._backward, model) if self._backward else model

    def _calling_otherwise(self, model: nn.Module) -> Callable[..., object]:
        return with_other_choices(self._calling(model))

    def _set_mode(self, model: nn.Module, mode: str) -> None:
        model.train(mode == "train")
        if self._dropout_off:
            switch_dropout_off(model)

    def _draw(self, request: DrawInputs) -> Drawn:
        packer, drawn = Packer(self._link, "inputs"), []
        for draw in request.draws:
            if (arguments := self._drawer.draw(draw)) is None:
                break
            described = packer.arguments(arguments)
            assert isinstance(described, Container)
            drawn.append(described)
            del arguments  # Two draws may not fit at once.
        return Drawn(tuple(drawn))

    def _count(self, request: CountOperations) -> Counted:
        arguments = Arguments(self._link.arena, request.inputs, self._link.device.torch_device, self._caller.names)
        with torch.no_grad(), OperationCounter() as counter:
            self._calling(self._model)(*arguments.values)
        return Counted(tuple(counter.operations.items()), counter.missed_some)

    def _replica(self, request: RunReplica) -> Replica:
        if request.replica not in self._replicas:
            program = self._import_reference(self._loaded.problem, self._loaded.seed)
            model = self._build(program)
            align_replica(model, self._model, self._first_weights)
            self._set_mode(model, request.mode)
            calling = self._calling_otherwise if request.makes_other_choices else self._calling
            converted = ConvertedModel(model, request.precision, request.is_rerun, calling)
            self._replicas[request.replica] = Replica(converted, self._drawer_of(program), vars(program.module))
        return self._replicas[request.replica]
