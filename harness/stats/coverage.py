"""How much of a result may be missing."""

MOST_UNSCORED = 0.05


def is_enough(unscored: float, total: int) -> bool:
    """With more of its cases unscored than this, a result decides nothing."""
    return unscored <= MOST_UNSCORED * total
