import torch

from timespot.research.methods.moment_detr import Attention, DetrSettings, match


def test_several_true_windows_get_a_slot_each():
    slots, true = torch.tensor([[[0.8, 0.1], [0.5, 0.1], [0.2, 0.1]]]), torch.tensor([[[0.2, 0.1], [0.75, 0.1]]])
    _, slot, target = match(torch.zeros(1, 3, 2), slots, true, torch.ones(1, 2, dtype=torch.bool))
    assert dict(zip(slot.tolist(), target.tolist(), strict=True)) == {0: 1, 2: 0}


def test_the_decoders_short_cut_is_ordinary_attention():
    torch.manual_seed(0)
    attention, mask = Attention(DetrSettings(width=16, heads=4)).eval(), torch.arange(9) < torch.tensor([[9], [4]])
    inputs = torch.randn(2, 3, 16), torch.randn(2, 3, 16), torch.randn(2, 9, 16), torch.randn(2, 9, 16), mask
    torch.testing.assert_close(attention.from_few(*inputs), attention(*inputs))
