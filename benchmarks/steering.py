"""Generation under a shipped controller of several sites, beside plain generation, on t5-small."""

from functools import partial

from measuring import in_turns, ratio, sample, seconds

from fairseq_neurons import BUNDLE, Steer, intervene, load_controller, load_model

CONTROLLER = BUNDLE.parent / "t5-small" / "en-de" / "to-informal.json"
SENTENCES = 16
STEPS = 16  # of every search, so that both do the same work


def main() -> None:
    model = load_model("google-t5/t5-small", source_lang="en", target_lang="de")
    model.cfg.dataset.batch_size = SENTENCES
    lines = [line for line in sample("en") if " you " in line][:SENTENCES]
    plain = partial(model.translate, lines, beam=5, min_len=STEPS, max_len_a=0, max_len_b=STEPS)

    def steered() -> float:
        with intervene(model, Steer(load_controller(CONTROLLER))):  # whose check of the weights is paid once a run
            return seconds(plain)

    theirs, ours = in_turns(partial(seconds, plain), steered)
    ratio(f"generation under a controller, {len(lines)} sentences", "plain generation", ours, theirs, 1.05)


if __name__ == "__main__":
    main()
