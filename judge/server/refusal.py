"""The error for a request that the server does not carry out."""

from http import HTTPStatus

from judge.common.errors import UsageError


class RefusalError(UsageError):
    def __init__(self, status: HTTPStatus, message: str, retry_after_s: int | None = None) -> None:
        super().__init__(message)
        self.status = status
        self.retry_after_s = retry_after_s
