"""What training minimises: margin loss + weight × reconstruction loss."""

from torch import Tensor

M_PLUS = 0.9  # a class that is present should have a capsule at least this long
M_MINUS = 0.1  # and one that is absent, at most this long
ABSENT_WEIGHT = 0.5  # the paper's λ


def margin_loss(v: Tensor, present: Tensor) -> Tensor:
    """Eq. 4, summed over classes and averaged over the batch. `present` is T (B×J): 1 for a class shown."""
    lengths = v.norm(dim=-1)  # B×J
    too_short = (M_PLUS - lengths).relu() ** 2
    too_long = (lengths - M_MINUS).relu() ** 2
    return (present * too_short + ABSENT_WEIGHT * (1 - present) * too_long).sum(dim=1).mean()


def reconstruction_loss(reconstruction: Tensor, images: Tensor) -> Tensor:
    """Squared error, *summed* over pixels (Section 4.1) and averaged over the batch."""
    return ((reconstruction - images) ** 2).flatten(1).sum(dim=1).mean()
