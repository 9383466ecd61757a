import keyword
import re
import runpy
from pathlib import Path

from setuptools import find_packages, setup
from setuptools.command.build_py import build_py

HERE = Path(__file__).parent
OTHER_REQUIREMENTS = re.findall(r"^\w.*", (HERE / "requirements.txt").read_text(encoding="utf-8"), re.MULTILINE)
VERSION = runpy.run_path(str(HERE / "fairseq_neurons" / "runtime" / "version.py"))["__version__"]
COMMANDS = [
    "import",
    "sites",
    "words",
    "features",
    "extract",
    "convert",
    "rank",
    "similarity",
    "erase",
    "evaluate",
    "probe",
    "training",
    "concept",
    "heads",
    "patch",
    "lens",
    "control",
    "relevance",
    "report",
    "explore",
    "demo",
    "user-dir",
]


def module_of(command: str) -> str:
    return f"{command}_" if keyword.iskeyword(command) else command.replace("-", "_")


class BuildWithStartupHook(build_py):
    """Puts fairseq_neurons.pth at the top of the wheel, from where it lands in site-packages."""

    def run(self) -> None:
        super().run()
        # An editable wheel is packed from the install folder; it ignores the build folder.
        folder = self.get_finalized_command("install").install_lib if self.editable_mode else self.build_lib
        self.mkpath(folder)
        self.copy_file("fairseq_neurons.pth", folder)


setup(
    name="fairseq_neurons",
    version=VERSION,
    description="Find, explain, erase and steer the neurons of a fairseq translation model",
    long_description=(HERE / "README.md").read_text(encoding="utf-8"),
    long_description_content_type="text/markdown",
    license="MIT",
    python_requires=">=3.10,<3.14",
    packages=find_packages(include=["fairseq_neurons", "fairseq_neurons.*"]),
    package_data={
        "fairseq_neurons": ["py.typed", "__init__.pyi", "user_dir/*/*.py"],
        "fairseq_neurons.demo": ["en-es/*", "en-es-transformer/*", "en-es-wide/*", "t5-small/*.md", "t5-small/*/*"],
        "fairseq_neurons.linguistics": ["languages/*"],
        "fairseq_neurons.relevance.errors": ["weights.json"],
        "fairseq_neurons.report": ["templates/*"],
        "fairseq_neurons.explorer": ["static/*", "static/*/*"],
    },
    install_requires=["fairseq>=0.12.2,<0.13", "torch>=2.6", *OTHER_REQUIREMENTS],
    extras_require={
        "dev": [
            "axe-playwright-python",
            "build",
            "captum",
            "concept-erasure",
            "einops",
            "httpx",
            "hypothesis",
            "mypy",
            "playwright",
            "protobuf",
            "pytest",
            "pytest-xdist>=3.8",
            "ruff",
            "simplemma",
            "transformers",
        ],
        "docs": ["ipykernel", "mkdocs<2", "mkdocs-material", "mkdocstrings-python", "nbclient", "nbconvert"],
        "peers": ["inseq", "nnsight"],  # for the benchmarks
    },
    entry_points={
        "console_scripts": [
            "fairseq-neurons = fairseq_neurons.cli.overview:main",
            *(f"fairseq-neurons-{name} = fairseq_neurons.cli.{module_of(name)}:main" for name in COMMANDS),
        ]
    },
    cmdclass={"build_py": BuildWithStartupHook},
)
