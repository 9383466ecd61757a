"""Progress bars."""

from tqdm import tqdm

from fairseq_neurons.runtime.team import team


def progress_bar(description: str, total: int, unit: str, *, wanted: bool) -> tqdm:
    """Shown only on a terminal, and only once the work has taken a second."""
    hidden = None if wanted and team().leads else True
    return tqdm(desc=description, total=total, unit=f" {unit}", disable=hidden, leave=False, delay=1)
