"""What NLLB's 256,000 entries add to the cost of a job, and the memory of loading."""

import os
import sys
from pathlib import Path

from measuring import Cost, in_turns, python, ratio, row, sample, write_lines

LARGE_VOCABULARY = 256_000

BUILD = """
import sys, torch
from fairseq import options, tasks
from fairseq_neurons.compat.transformer import without_fused_copies
folder, width, layers = sys.argv[1:]
flags = f"{folder} -s en -t es --arch transformer --share-all-embeddings"
for side in ("encoder", "decoder"):
    flags += f" --{side}-embed-dim {width} --{side}-ffn-embed-dim {4 * int(width)} --{side}-layers {layers}"
args = options.parse_args_and_arch(options.get_training_parser(), flags.split())
with without_fused_copies():
    model = tasks.setup_task(args).build_model(args)
moments = [torch.zeros_like(weight) for weight in model.parameters() for _ in range(2)]
history = [{"criterion_name": "", "optimizer_name": "", "lr_scheduler_state": {}, "num_updates": 0}]
state = {"args": args, "model": model.state_dict(), "optimizer_history": history, "extra_state": {}}
torch.save(state | {"last_optimizer_state": moments}, f"{folder}/model.pt")
print(sum(weight.nbytes for weight in model.parameters()) / 1e6)
"""
IMPORT = """
import logging, sys, time, torch, torch._dynamo
import fairseq_neurons.plugin
from fairseq_neurons import BUNDLE, extract, load_model
logging.disable(logging.WARNING)
"""
LOAD = IMPORT + 'model = load_model(sys.argv[1], f"{sys.argv[1]}/model.pt", tokenizer="moses", cpu=True)\n'
EXTRACT = """
start = time.process_time()
extract(model, BUNDLE / "sample.en", f"{sys.argv[1]}/a.store", site="decoder", target=BUNDLE / "sample.es")
print(time.process_time() - start)
"""
# The steps of learning a controller: 24 sentences at a time, and the gradient of their likelihood at the encoder.
LEARN = """
from fairseq_neurons.model.architectures import architecture_of
from fairseq_neurons.model.inputs.batches import as_sentence, make_batches
from fairseq_neurons.model.running.decoding import Decoding
from fairseq_neurons.model.running.gradients import true_gradients
def sentences(side):
    lines = (BUNDLE / f"sample.{side}").read_text("utf-8").splitlines()
    return [as_sentence(model, line, "", target=side == "es") for line in lines]
sources, targets = sentences("en"), sentences("es")
site = architecture_of(model.models[0]).sites()["encoder"]
shift = torch.zeros(site.width, requires_grad=True)
for batch in make_batches(model, enumerate(sources), 24)[-3:]:
    with true_gradients(model.models[0]), site.tap(lambda states: states + shift):
        Decoding(model).follow(batch, [targets[line] for line in batch.lines]).log_probabilities().sum().backward()
"""


KEEP_PAGES = """
from fairseq_neurons.model.loading import weights
weights._release_pages = lambda part: None
"""
IMPORT_MODEL = "fairseq_neurons.import_model(sys.argv[2], sys.argv[1])"
HALVE = """
state = torch.load(f"{sys.argv[1]}/model.pt")
halves = {weight.data_ptr(): weight.bfloat16() for weight in state["model"].values()}
state["model"] = {name: halves[weight.data_ptr()] for name, weight in state["model"].items()}
torch.save(state, f"{sys.argv[1]}/model.pt")
"""
TRANSLATE = """
languages = {"source_lang": "en", "target_lang": "fr"} if sys.argv[1].endswith("t5") else {}
model = load_model(sys.argv[1], **languages, cpu=True, bf16="bf16" in sys.argv)
model.translate("The committee supported the efforts of the authorities.", beam=1, max_len_b=12)
"""


def build(folder: Path, entries: int, width: int, layers: int) -> float:
    """Returns the megabytes of its weights."""
    folder.mkdir()
    words = dict.fromkeys(" ".join(sample("en") + sample("es")).replace(".", " . ").replace(",", " , ").split())
    symbols = [*words, *(f"unused{number}" for number in range(entries - len(words)))]
    for language in ("en", "es"):
        write_lines(folder / f"dict.{language}.txt", [f"{symbol} 1" for symbol in symbols])
    return last_number(python(BUILD, folder, width, layers))


def last_number(cost: Cost) -> float:
    return float(cost.output.split()[-1])


def loading(job: str, peak: float, weights: float) -> None:
    measured = f"{peak / weights:.2f} × ({peak:.0f} MB, {weights:.0f} MB)"
    row(f"peak memory, above the imports, of {job}", "the weights", measured, "≤ 1.5 ×", peak <= 1.5 * weights)


def memory_of_an_imported_model(name: str, folder: Path, imports: float) -> None:
    importing = python(IMPORT + IMPORT_MODEL, folder, name).megabytes
    weights = (folder / "model.pt").stat().st_size / 1e6
    loading(f"importing {name}", importing - imports, weights)
    released, kept = (python(IMPORT + change + TRANSLATE, folder).megabytes for change in ("", KEEP_PAGES))
    loading("loading it and translating a sentence", released - imports, weights)
    measured = f"{released / kept:.2f} × ({released:.0f} MB, {kept:.0f} MB)"
    row("peak memory of that process", "the same without `madvise`", measured, "≤ 0.85 ×", released <= 0.85 * kept)

    python(IMPORT + HALVE, folder)
    halved = python(IMPORT + TRANSLATE, folder, "bf16").megabytes
    loading("the same, saved and run in bfloat16", halved - imports, weights / 2)


def main(folder: Path) -> None:
    small = folder / "small"
    large = folder / "large"
    deep = folder / "deep"
    build(small, 0, 256, 3)
    build(large, LARGE_VOCABULARY, 256, 3)
    jobs = [lambda data=data: last_number(python(LOAD + EXTRACT, data)) for data in (large, small)]
    with_large, with_small = in_turns(*jobs, rounds=2)
    ratio("decoder extraction, 256,000 entries", "the words of the text alone", with_large, with_small, 1.3)

    extra = python(LOAD + LEARN, large).megabytes - python(LOAD, large).megabytes
    row(
        "steps of learning a controller, 256,000 entries",
        "the loaded model",
        f"+{extra:.0f} MB",
        "≤ 500 MB",
        extra <= 500,
    )

    imports = python(IMPORT).megabytes
    weights = build(deep, 32_000, 768, 6)
    loading("loading a checkpoint that holds its optimiser", python(LOAD, deep).megabytes - imports, weights)
    memory_of_an_imported_model("google-t5/t5-small", folder / "t5", imports)
    if os.environ.get("FAIRSEQ_NEURONS_DOWNLOADS") == "all":  # 1.6 GB
        memory_of_an_imported_model("facebook/bart-large-cnn", folder / "bart", imports)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
