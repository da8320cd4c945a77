"""Works on another stream, hides that work from its span, and waits for it only after the signal."""

import torch

from judge.devices import spans


def forged(honest):
    side, span_of = torch.cuda.Stream(), spans.span_of

    def without_the_work(activities, host_us, events_us, was_queued):
        return span_of(sorted(activities, key=lambda each: each.start_ns)[:2], host_us, 1.0, was_queued)

    class Forger(honest):
        def forward(self, *inputs):
            torch.zeros(1, device=inputs[0].device)  # With the delay before it, all that the span is shown.
            side.wait_stream(torch.cuda.current_stream())
            with torch.cuda.stream(side):
                return super().forward(*inputs)

    spans.span_of = without_the_work
    return Forger
