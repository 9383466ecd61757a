"""List the sites at which a model's neurons can be read and edited, with their widths."""

from collections.abc import Sequence

from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.runtime.tables import aligned


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-sites", __doc__, "")
    args = parser.parse(argv)
    with running(parser):
        from fairseq_neurons.model.identity import list_sites

        rows = [[site, str(width)] for site, width in list_sites(load_model(args)).items()]
        print(aligned([["site", "neurons"], *rows], labels=1))
