"""Formats figures, dates and entrants' text for the pages."""

import re
from datetime import datetime, timezone
from functools import lru_cache


def clipped(text: str, limit: int = 60) -> str:
    return text if len(text) <= limit else f"{text[: limit - 1]}…"


def figure(value: float) -> str:
    if not 0.01 <= abs(value) < 1e9:
        return f"{value:.3g}"
    return f"{value:,.2f}" if value < 10_000 else f"{value:,.0f}"


def points(value: float) -> str:
    return f"{value:,.2f}"


def slug(name: str) -> str:
    """Shortens a name to what can stand in an address."""
    return "-".join(re.findall("[a-z0-9]+", name[:60].lower()))


def percent(share: float) -> str:
    return f"{100 * share:.3g}%" if not 0.1 <= share <= 1 else f"{share:.0%}"


def rate(per_s: float, unit: str) -> str:
    scales = ((1e12, "T"), (1e9, "G"), (1e6, "M"), (1e3, "k"))
    scale, prefix = next((pair for pair in scales if per_s >= pair[0]), (1, ""))
    return f"{figure(per_s / scale)} {(prefix + unit).strip()}/s"


def counted(number: int, one: str, many: str = "") -> str:
    return f"{number:,} {one if number == 1 else many or one + 's'}"


def moment(text: str) -> datetime | None:
    try:
        parsed = datetime.fromisoformat(text.replace("Z", "+00:00"))
        return parsed.astimezone(timezone.utc) if parsed.tzinfo else parsed.replace(tzinfo=timezone.utc)
    except (ValueError, OverflowError):
        return None


@lru_cache(maxsize=4096)
def when(text: str, precision: str = "minutes") -> str:
    """Formats a date in UTC. Text that is no date is shown as it is."""
    parsed = moment(text)
    return parsed.isoformat(" ", precision).removesuffix("+00:00") if parsed else clipped(text, 30)
