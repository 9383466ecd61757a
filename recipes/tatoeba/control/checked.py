"""How often --check returns a change, and how often the independent judge accepts it, on a sweep's test trials."""

from collections import Counter, defaultdict
from pathlib import Path

from fairseq_neurons import ControlSweep
from fairseq_neurons.cli.command import ModelParser, load_model, running
from fairseq_neurons.control.checking import steer_and_check
from fairseq_neurons.control.judging.outcomes import Rate
from fairseq_neurons.control.results import controller_names
from recipes.tatoeba.control.judging import Case, Judge


def main() -> None:
    parser = ModelParser("checked.py", __doc__, "--sweep control.json")
    parser.add_argument("--sweep", type=Path, action="append", required=True)
    parser.add_argument("--trials", type=int, default=150, help="for each direction (default: %(default)s)")
    parser.add_argument("--language", default="es")
    parser.add_argument("--show", action="store_true", help="print the changes that the judge rejects")
    args = parser.parse(None)
    with running(parser):
        model = load_model(args)
        tried: Counter[str] = Counter()
        returned = defaultdict(list)
        for sweep in map(ControlSweep.read, args.sweep):
            names = controller_names([direction.to_value for direction in sweep.directions])
            for direction, name in zip(sweep.directions, names, strict=True):
                trials = direction.trials[: args.trials]
                lines = steer_and_check(model, sweep.controllers[name], [trial["source"] for trial in trials])
                tried[direction.property] += len(trials)
                for trial, line in zip(trials, lines, strict=True):
                    if line.strength is not None:
                        marked = trial["after"]["picked"]["marked"]
                        case = Case(line.source, trial["before"], line.translation, marked, direction.to_value)
                        returned[direction.property].append(case)
        print("| property | sentences | changed | right, of those |")
        for name, cases in returned.items():
            judge = Judge(args.language, (line for case in cases for line in (case.before, case.after)))
            rejected = [case for case in cases if judge(case).verdict != "clean"]
            right = Rate.of(len(cases) - len(rejected), len(cases))
            print(f"| {name} | {tried[name]} | {Rate.of(len(cases), tried[name])} | {right} |")
            for case in rejected if args.show else ():
                print(case.before, case.after, judge(case).verdict, sep="\t")


if __name__ == "__main__":
    main()
