"""The bundled English-Spanish models, and the study that `make demo` runs on them."""

from pathlib import Path

BUNDLE = Path(__file__).parent / "en-es"
"""The folder of the three bundled English-Spanish LSTMs, with a sample text."""
TRANSFORMER = Path(__file__).parent / "en-es-transformer"
"""The folder of the bundled English-Spanish Transformer."""
