"""Run a model over a text and store the state of every word, at one site or several."""

from collections.abc import Sequence

from fairseq_neurons.activations.extraction_settings import ExtractionSettings
from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.cli.splits import add_split_flag, require_file_or_split, split_text
from fairseq_neurons.runtime.options import add_options, given_options
from fairseq_neurons.text.reading import as_text


def main(argv: Sequence[str] | None = None) -> None:
    parser = ModelParser("fairseq-neurons-extract", __doc__, "(--input TEXT | --gen-subset SPLIT) --output STORE")
    add = parser.add_argument
    add("--input", metavar="TEXT", help="source text: UTF-8, a sentence a line")
    add_split_flag(parser, "--input")
    add("--output", required=True, metavar="STORE", help="such as a.store; several sites go to a.SITE.store")
    add("--neuron-site", action="append", metavar="SITE,...", help="names, patterns such as 'encoder.?', or all")
    add("--target", metavar="TEXT", help="what decoder sites read (default: the model's own translation)")
    add("--split-target", action="store_true", help="decoder sites read the target side of --gen-subset")
    add_options(parser, ExtractionSettings)
    args = parser.parse(argv)
    require_file_or_split(parser, args, "--input")
    if args.split_target and (args.target or not args.gen_subset):
        parser.error("--split-target goes with --gen-subset, in place of --target")
    with running(parser, shared=True):
        text = args.input and as_text(args.input)
        target = args.target and as_text(args.target)
        from fairseq_neurons.activations.extraction import extract, extract_sites

        model = load_model(args)
        text = text or split_text(model, args)
        if args.split_target:
            target = split_text(model, args, target=True)
        sites = ",".join(args.neuron_site or ["encoder"]).strip().lower()
        options = {**given_options(args, ExtractionSettings), "target": target, "progress": True}
        if sites == "all" or set(sites) & set(",*?["):
            stores = list(extract_sites(model, text, args.output, sites, **options).values())
        else:
            stores = [extract(model, text, args.output, site=sites, **options)]
        for store in stores:
            units = "features" if store.sparse else "neurons"
            print(f"{store.path}: {store.words:,} words, {store.width:,} {units}, {store.dtype}")


if __name__ == "__main__":  # for torchrun -m
    main()
