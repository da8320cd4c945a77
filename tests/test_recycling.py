import weakref

import torch

from judge.runner.recycling import Recycler


def test_only_memory_that_the_model_has_let_go_is_poisoned():
    kept, memory = torch.ones(4), bytearray(16)
    released = torch.ones(4).untyped_storage()
    borrowed = torch.frombuffer(memory, dtype=torch.float32).untyped_storage()
    Recycler(held_bytes=0).take([kept[1:].untyped_storage(), released, borrowed])
    assert torch.empty(0).set_(released).isnan().tolist() == [True] * 4
    assert (kept.tolist(), memory) == ([1] * 4, bytearray(16))


def test_it_holds_no_more_than_it_may():
    recycler, references = Recycler(held_bytes=1000), []
    for _ in range(10):
        storages = [torch.ones(100).untyped_storage()]
        references.append(weakref.ref(storages[0]))
        recycler.take(storages)
    del storages
    assert sum(reference() is not None for reference in references) == 2
