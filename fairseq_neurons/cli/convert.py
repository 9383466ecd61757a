"""Turn stores into one of NeuroX's HDF5 files, a layer each, or such a file into stores."""

from collections.abc import Sequence
from pathlib import Path

from fairseq_neurons.cli.command import Parser, running

_HDF5 = (".hdf5", ".h5")


def main(argv: Sequence[str] | None = None) -> None:
    parser = Parser("fairseq-neurons-convert", __doc__)
    add = parser.add_argument
    add("files", nargs="+", type=Path, metavar="FILE", help="stores of one text and one width, or one HDF5 file")
    add("--output", required=True, type=Path, help="a.hdf5 to export; a.store to import, as a.layer0.store and so on")
    args = parser.parse_intermixed_args(argv)
    exporting = args.output.suffix.lower() in _HDF5
    if not exporting and len(args.files) > 1:
        parser.error("give one HDF5 file to import, or an --output that ends in .hdf5 to export")
    with running(parser):
        from fairseq_neurons.activations.neurox import export_neurox, import_neurox

        if exporting:
            export_neurox(args.files, args.output)
            print("\n".join(f"{args.output}, layer {layer}: {path}" for layer, path in enumerate(args.files)))
        else:
            for store in import_neurox(args.files[0], args.output):
                print(f"{store.path}: {store.words:,} words, {store.width:,} neurons, {store.dtype}")
