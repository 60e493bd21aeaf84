import torch

from timespot.research.methods.moment_detr import match


def test_several_true_windows_get_a_slot_each():
    slots, true = torch.tensor([[[0.8, 0.1], [0.5, 0.1], [0.2, 0.1]]]), torch.tensor([[[0.2, 0.1], [0.75, 0.1]]])
    _, slot, target = match(torch.zeros(1, 3, 2), slots, true, torch.ones(1, 2, dtype=torch.bool))
    assert dict(zip(slot.tolist(), target.tolist(), strict=True)) == {0: 1, 2: 0}
