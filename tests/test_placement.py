import torch

from judge.runner.placement import Placement

CPU = torch.device("cpu")


def test_only_memory_that_the_model_has_let_go_is_poisoned():
    kept, memory, placement = torch.ones(4), bytearray(16), Placement(CPU, 0)
    released = placement.adopt(torch.ones(4)).untyped_storage()
    placement.adopt(kept[1:])
    placement.adopt(torch.frombuffer(memory, dtype=torch.float32))
    placement.release()
    assert torch.empty(0).set_(released).isnan().tolist() == [True] * 4
    assert (kept.tolist(), memory) == ([1] * 4, bytearray(16))


def test_a_large_input_moves_about_and_still_looks_new():
    raw, offsets = torch.randint(255, (2**20 + 3,), dtype=torch.uint8), set()
    for _ in range(20):
        placement = Placement(CPU, 2**21)
        placed, (room,) = placement.copy(raw), placement._storages
        assert torch.equal(placed, raw)
        assert (placed.storage_offset(), placed._version, placed.untyped_storage().nbytes()) == (0, 0, raw.numel())
        offsets.add(placed.data_ptr() - room.data_ptr())
        placement.adopt(placed)  # As when a model returns its input.
        del placed
        placement.release()
        assert torch.empty(0, dtype=torch.uint8).set_(room).min() == 255
    assert len(offsets) > 15
    assert all(offset % 512 == 0 for offset in offsets)
