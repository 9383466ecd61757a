"""Pairs, contrastive sets and references, as they are published and as people save them."""

import csv
import json

import pytest
from support import write_lines

from fairseq_neurons import InputError
from fairseq_neurons.text.contrastive import read_contrastive
from fairseq_neurons.text.examples import RowShape, read_examples
from fairseq_neurons.text.left_out import left_out_note
from fairseq_neurons.text.reading import as_text
from fairseq_neurons.text.references import read_references

PAIRS = [
    ("He is tired.", "She is tired.", "Él está cansado.", "Ella está cansada."),
    ("Yes, my brother is tall.", "Yes, my sister is tall.", "Sí, mi hermano es alto.", "Sí, mi hermana es alta."),
    ('The "boy" is happy.', 'The "girl" is happy.', 'El "niño" está contento.', 'La "niña" está contenta.'),
]
TRIPLES = [(source, right, wrong) for source, _, right, wrong in PAIRS]
PAIR = RowShape("the pairs", "two sources and their translations", sources=2, translations=2)


def table(folder, rows, order, header, **dialect):
    with (folder / "set").open("w", encoding="utf-8", newline="") as file:
        reordered = [["x7" if column is None else row[column] for column in order] for row in rows]
        csv.writer(file, **{"delimiter": "\t"} | dialect).writerows([header.split(",")] * bool(header) + reordered)
    return str(folder / "set")


def sentences(examples):
    return [(*row.sources, *row.translations) for row in examples.rows]


@pytest.mark.parametrize("delimiter", "\t,;")
@pytest.mark.parametrize(
    ("order", "header"),
    [
        ([0, 1, 2, 3], ""),
        ([0, 1, 2, 3], "clean,corrupted,correct,incorrect"),
        ([1, 0, 3, 2], "corrupted,clean,incorrect,correct"),
        ([0, 1, 2, 3], "Source,Other source,Translation,Other translation"),
        ([0, 2, 1, 3], "src1,tgt1,src2,tgt2"),
        ([0, 2, 1, 3], "source,target,source,target"),
        ([None, 0, 1, 2, 3], "id,src_a,src_b,tgt_a,tgt_b"),
        ([0, 1, 2, 3], "Eins,Zwei,Drei,Vier"),
    ],
)
def test_pairs_go_by_their_header_or_by_position(order, header, delimiter, tmp_path):
    assert sentences(read_examples(table(tmp_path, PAIRS, order, header, delimiter=delimiter), PAIR)) == PAIRS


@pytest.mark.parametrize(
    ("order", "header"),
    [
        ([0, 1, 2], ""),
        ([0, 1, 2], "english,correct,incorrect"),
        ([0, 2, 1], "source,wrong,right"),
        ([2, None, 1, 0], "contrastive,type,reference,source"),
        ([0, 1, 2, None], "source,good-translation,incorrect-translation,reviewer"),
    ],
)
def test_contrastive_sets_go_by_their_header_or_by_position(order, header, tmp_path):
    assert sentences(read_contrastive(table(tmp_path, TRIPLES, order, header)).examples) == TRIPLES


@pytest.mark.parametrize(
    ("order", "header", "message"),
    [
        ([0, 1, 2, 3], "", "columns 1 and 2 are nearly the same.*#1,3,4"),
        ([0, 2, 1, 3], "", "columns 1 and 3 are nearly the same.*#1,2,4"),
        ([0, 1, 2, 3], "clean,corrupted,correct,incorrect", "has the columns clean, corrupted, correct, incorrect"),
        ([0, 2, 3, None], "", "column 4 holds labels such as 'x7'"),
        ([0, 2], "", "line 1 has 2 columns"),
    ],
)
def test_another_kind_of_set_is_no_contrastive_set(order, header, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_contrastive(table(tmp_path, PAIRS, order, header))


def test_pairs_in_another_order_are_refused_until_their_columns_are_named(tmp_path):
    path = table(tmp_path, PAIRS, [0, 2, 1, 3], "")
    with pytest.raises(InputError, match="columns 1 and 3 are nearly the same.*#1,3,2,4"):
        read_examples(path, PAIR)
    assert sentences(read_examples(f"{path}#1,3,2,4", PAIR)) == PAIRS
    assert sentences(read_contrastive(f"{path}#1,2,4").examples) == TRIPLES


LINGEVAL = [{"source": s, "reference": r, "errors": [{"type": "x", "contrastive": w}]} for s, r, w in TRIPLES]
JSON_FORMS = {
    "LingEval97": json.dumps(LINGEVAL, indent=1),
    "ContraPro": json.dumps(LINGEVAL).replace('"source"', '"src segment"').replace('"reference"', '"ref segment"'),
    "indexed": json.dumps([{"src": s, "dst": [w, r], "true_ind": 1} for s, r, w in TRIPLES]),
    "wrapped": json.dumps({"version": 1, "data": LINGEVAL}, indent=1),
    "by id": json.dumps(dict(enumerate(LINGEVAL))),
    "commented": "// made by us\n" + json.dumps(LINGEVAL, indent=1),
    "lines": "\n".join(map(json.dumps, LINGEVAL)),
    "flat": "\n".join(json.dumps({"id": 1, "wrong": [w], "right": r, "source": s}) for s, r, w in TRIPLES),
    "rows": json.dumps(TRIPLES),
}


@pytest.mark.parametrize("form", JSON_FORMS)
def test_contrastive_sets_in_json(form, tmp_path):
    examples = read_contrastive(write_lines(tmp_path / "set", [JSON_FORMS[form]])).examples
    assert sentences(examples) == TRIPLES and not examples.left_out


def test_unusable_rows_are_left_out_and_counted(tmp_path):
    first = LINGEVAL[0]
    copy = {"contrastive": first["reference"]}
    odd = [first | {"errors": errors} for errors in ([], None, [{"contrastive": None}], [copy])]
    entries = [None, *odd, first | {"errors": [copy, *first["errors"]]}, *LINGEVAL[1:]]
    examples = read_contrastive(write_lines(tmp_path / "set", [json.dumps(entries)])).examples
    assert sentences(examples) == TRIPLES and examples.where(examples.rows[0]).endswith("entry 6")
    assert left_out_note(3, examples.left_out.counts, "examples") == (
        "5 of 8 examples are left out: 1 because a source is blank; 3 because a translation is missing; "
        "1 because the wrong translation equals the right one."
    )
    with pytest.raises(InputError, match="no row that can be used: 1 because a translation is missing"):
        read_contrastive(write_lines(tmp_path / "set", [json.dumps(odd[0])]))
    with pytest.raises(InputError, match='entry 2: give its "source"'):
        read_contrastive(write_lines(tmp_path / "set", [json.dumps([first, {"errors": []}])]))


SOURCE = as_text([row[0] for row in PAIRS])
REFERENCES = [tuple(row[column] for row in PAIRS) for column in (2, 3)]


def test_references_come_as_files_or_as_columns(tmp_path):
    def read(given):
        return [reference.lines for reference in read_references(SOURCE, given)[1]]

    files = [write_lines(tmp_path / str(number), lines) for number, lines in enumerate(REFERENCES)]
    assert read(files) == read(REFERENCES) == read(table(tmp_path, PAIRS, [2, 3], "")) == REFERENCES
    assert read(table(tmp_path, PAIRS, [2, 3], "ref1,ref2", delimiter=",")) == REFERENCES
    assert read(table(tmp_path, PAIRS, [0, 3, 2], "", delimiter=";") + "#3,2") == REFERENCES


@pytest.mark.parametrize(
    ("order", "header", "message"),
    [
        ([0, 2], "", "column 1 holds the source.*set#2"),
        ([2, None], "", "column 2 holds text unlike column 1.*set#1"),
        ([2, 3], "right,wrong", "name the column to read"),
        ([2], "", "is a column of a table.*set#1"),
    ],
)
def test_other_columns_are_no_references(order, header, message, tmp_path):
    with pytest.raises(InputError, match=message):
        read_references(SOURCE, table(tmp_path, PAIRS, order, header))
