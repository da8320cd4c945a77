"""Reads a result's file for a table. A leaderboard has thousands, so this decides how long `judge board` takes."""

import msgspec

from judge.results.result import FORMAT, Result, parse_result

_AS_WRITTEN = b'{\n  "format": %d,' % FORMAT
_OF_THE_RESULT, _AFTER_IT = b'\n  "measurement": {', b'\n  "worst_error": '
_OF_A_WORKLOAD, _WORKLOAD_END = b',\n      "measurement": {', b"\n    }"
_DECODER = msgspec.json.Decoder(Result)


def parse_summary(content: bytes) -> Result:
    """Parses a result, and may leave out its raw measurements, which are most of its file and in no table."""
    try:
        if (
            content.startswith(_AS_WRITTEN)
            and (result := _DECODER.decode(_without_measurements(content))).format == FORMAT
        ):
            return result
    except (msgspec.DecodeError, ValueError, RecursionError):
        pass  # The general parser reads more, and says what is wrong.
    return parse_result(content)


def _without_measurements(content: bytes) -> bytes:
    """Cuts them out of a file that is indented as the judge writes it. No string in JSON holds a line break."""
    before, found, rest = content.partition(_OF_THE_RESULT)
    if found:
        # From the end, since few fields follow it.
        return before + rest[rest.rindex(_AFTER_IT) :]
    first, *others = content.split(_OF_A_WORKLOAD)
    return b"".join([first, *(part[part.index(_WORKLOAD_END) :] for part in others)])
