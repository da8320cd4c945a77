"""The routes that KernelGYM's training client calls. It sends no credentials, so the token is part of the path."""

import base64
import hashlib
import secrets
import sys
from http import HTTPStatus
from typing import Annotated, Any

from fastapi import APIRouter, Depends
from pydantic import BaseModel, Field
from starlette.concurrency import run_in_threadpool

from judge.remote.api import LONGEST_WAIT_S, Order, Status
from judge.results.result import Result, Verdict
from judge.server.refusal import RefusalError
from judge.server.service import Service
from judge.server.tokens import Person

_ERROR_CODES = {
    Verdict.WRONG_ANSWER: "CORRECTNESS_ERROR",
    Verdict.RULE_VIOLATION: "CORRECTNESS_ERROR",
    Verdict.COMPILE_ERROR: "COMPILATION_ERROR",
    Verdict.RUNTIME_ERROR: "RUNTIME_ERROR",
    Verdict.TIME_LIMIT: "TIMEOUT_ERROR",
    Verdict.MEMORY_LIMIT: "RESOURCE_ERROR",
    Verdict.JUDGE_ERROR: "SYSTEM_ERROR",
}
_STATES = {Verdict.TIME_LIMIT: "timeout", Verdict.JUDGE_ERROR: "failed"}
_UNTIMED = -1.0


class Evaluation(BaseModel):
    """KernelGYM's request. Its other fields choose how to check and time, and are ignored."""

    task_id: str = Field(min_length=1, max_length=100)
    reference_code: str = Field(min_length=1, max_length=100_000)
    kernel_code: str = Field(max_length=100_000)
    entry_point: str = Field("Model", pattern=r"^[A-Za-z_]\w{0,99}$")
    timeout: float | None = None
    force_refresh: bool = False
    reference_backend: str | None = None


def kernelgym_routes(service: Service) -> APIRouter:
    routes = APIRouter(prefix="/kernelgym/{token}", tags=["KernelGYM"])

    def caller(token: str) -> Person:
        return service.person(token)

    signed_in = Depends(caller)

    @routes.get("/health", dependencies=[signed_in])
    def health() -> dict[str, str]:
        return {"status": "healthy"}

    @routes.post("/evaluate")
    async def evaluate(person: Annotated[Person, signed_in], task: Evaluation) -> dict[str, Any]:
        """Judges an entry, and answers when it is done. It needs a trusted token."""
        submission = await run_in_threadpool(service.submit, person, _order(task), task.task_id)
        while (status := await service.next_status(person, submission.id, LONGEST_WAIT_S, sys.maxsize)).state != "done":
            pass
        return _answer(task.task_id, status, _wants_compiled(task))

    @routes.get("/status/{task_id:path}")
    @routes.get("/results/{task_id:path}")
    def results(person: Annotated[Person, signed_in], task_id: str) -> dict[str, Any]:
        """Gives the state of the caller's latest task with that id, and its result if it has one."""
        if not (submission := task_id and service.submissions.find_labelled(person.name, task_id)):
            raise RefusalError(HTTPStatus.NOT_FOUND, "You have no task with this id.")
        against_compiled = service.submissions.order(submission).time_compiled
        return _answer(task_id, service.status(person, submission.id), against_compiled)

    return routes


def _wants_compiled(task: Evaluation) -> bool:
    return "compile" in (task.reference_backend or "").lower()


def _order(task: Evaluation) -> Order:
    reference, kernel = task.reference_code, task.kernel_code
    if task.entry_point != "Model":
        reference += f"\nModel = {task.entry_point}\n"
        kernel += f"\nModelNew = {task.entry_point}New\n"
    return Order(
        # The client sends a task again when its wait runs out.
        key=secrets.token_hex() if task.force_refresh else hashlib.sha256(repr(task).encode()).hexdigest(),
        reference=reference,
        main="entry.py",
        files={"entry.py": base64.b64encode(kernel.encode(errors="replace")).decode()},
        record=False,
        timing="quick",
        mode="train",
        time_limit=task.timeout,
        time_compiled=_wants_compiled(task),
    )


def _answer(task_id: str, status: Status, against_compiled: bool) -> dict[str, Any]:
    known = {"task_id": task_id, "submitted_at": status.received_at}
    if status.result:
        is_decoy = {"decoy_kernel": status.ran_own_kernel is False}
        return known | _verdict(status.result) | _times(status.result, against_compiled) | is_decoy
    if status.failure:
        code = "SYSTEM_ERROR" if status.failure.error == "judge_error" else "VALIDATION_ERROR"
        return known | {"status": "failed", "error_message": status.failure.message, "error_code": code}
    return known | {"status": "pending" if status.state == "waiting" else "processing", "queue_position": status.ahead}


def _verdict(result: Result) -> dict[str, Any]:
    timed_us = result.time_us or 0.0
    return {
        "status": _STATES.get(result.verdict, "completed"),
        "compiled": result.verdict not in (Verdict.COMPILE_ERROR, Verdict.JUDGE_ERROR),
        "correctness": result.accepted,
        "error_message": None if result.accepted else result.message,
        "error_code": _ERROR_CODES.get(result.verdict),
        "metadata": {
            "verdict": result.verdict.value,
            "notes": result.notes,
            "hardware": result.device.name,
            "custom_kernel_cuda_time_in_profiling_us": (result.own_share or 0.0) * timed_us,
            "total_kernel_run_time_in_profiling_us": timed_us,
        },
    }


def _times(result: Result, against_compiled: bool) -> dict[str, float]:
    reference_us = result.compiled_us if against_compiled else result.reference_us
    if not (result.time_us and reference_us):
        return {"reference_runtime": _UNTIMED, "kernel_runtime": _UNTIMED, "speedup": 0.0}
    milliseconds = {"reference_runtime": reference_us / 1000, "kernel_runtime": result.time_us / 1000}
    return milliseconds | {"speedup": reference_us / result.time_us}
