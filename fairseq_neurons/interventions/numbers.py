"""Lists of neurons, words or lines as people write them: 3,7,10-20."""

import re

from fairseq_neurons.runtime.errors import InputError

LARGEST = 1_000_000


def parse_numbers(text: str, name: str) -> list[int]:
    numbers: set[int] = set()
    for item in text.split(","):
        match = re.fullmatch(r"\s*(\d{1,18})\s*(?:-\s*(\d{1,18})\s*)?", item)
        first, last = (int(match[1]), int(match[2] or match[1])) if match else (0, -1)
        if first > last:
            raise InputError(
                f"{name}: cannot read '{item[:40]}'; give numbers from 0 and rising ranges, such as 3,7,10-20"
            )
        if last > LARGEST:
            raise InputError(f"{name}: {last} is out of range; give numbers up to {LARGEST:,}")
        numbers.update(range(first, last + 1))
    return sorted(numbers)
