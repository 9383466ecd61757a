"""The bundled English-Spanish models, and the study that `make demo` runs on them."""

from pathlib import Path

BUNDLE = Path(__file__).parent / "en-es"
TRANSFORMER = Path(__file__).parent / "en-es-transformer"
