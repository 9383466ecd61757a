"""Text is text, and a table is a table."""

import csv
import gzip
import io
import json

import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from fairseq_neurons import InputError
from fairseq_neurons.text.reading import as_text, read_file, read_table

EN = ["The dog is black.", 'She said "no", and left.', "We eat bread; they don't.", "It costs 1,000 euros."]
ES = ["El perro es negro.", 'Dijo "no" y se fue.', "Comemos pan; ellos, no.", "Cuesta 1.000 euros."]
FRAME = pd.DataFrame({"en": EN, "es": ES})


def written(rows, **dialect):
    text = io.StringIO()
    csv.writer(text, **dialect).writerows(rows)
    return text.getvalue()


def each(template, *columns):
    return "".join(template.format(*cells, n=n, m=n + 1) + "\n" for n, cells in enumerate(zip(*columns, strict=True)))


def saved(folder, content, name="my file"):
    (folder / name).write_bytes(content.encode())
    return str(folder / name)


SEGMENTS = each('<seg id="{m}">{0}</seg>', EN)
ESCAPED = SEGMENTS.replace("'", "&apos;")
SHUFFLED = "".join(f"S-{n}\t{ES[n]}\nH-{n}\t-0.5\tx\nD-{n}\t-0.5\t{EN[n]}\nD-{n}\t-1.5\tworse\n" for n in (2, 0, 3, 1))
LAYOUTS = {
    "bitext": (each("{0}\t{1}", EN, ES), "1"),
    "WinoMT": (each("female\t{n}\t{0}\tdoctor", EN), "3"),
    "ids": (each("{m}\t{0}", EN), "2"),
    "nl": (each("     {m}\t{0}", EN), "2"),
    "numbered": (each("{m}. {0}", EN), "2"),
    "numbered with spaces": (each("{n} {0}", EN), "2"),
    "bars": (each("{0} ||| {1}", EN, ES), "1"),
    "csv": (written(zip(EN, ES, strict=True)), "1"),
    "semicolons": (written(zip(EN, ES, strict=True), delimiter=";"), "1"),
    "quoted tabs": (written(zip(EN, ES, strict=True), delimiter="\t"), "1"),
    "all quoted, with a comment": (
        "# ours\n" + written(zip(EN, ES, strict=True), delimiter="\t", quoting=csv.QUOTE_ALL),
        "1",
    ),
    "one quoted column": (written(zip(EN)), "1"),
    "one column, all quoted": (written(zip(EN), quoting=csv.QUOTE_ALL), "1"),
    "pandas": (FRAME.to_csv(), "en"),
    "title": ("My test set\n\n" + FRAME.to_csv(sep="\t", index=False), "en"),
    "padded title": ("My test set;\n;\n" + FRAME.to_csv(sep=";", index=False), "en"),
    "comment": ("# made by us\n" + each("{0}\t{1}", EN, ES), "1"),
    "JSON lines": (FRAME.to_json(orient="records", lines=True), "en"),
    "nested": (each("{0}", [json.dumps({"translation": {"en": line}}) for line in EN]), "translation.en"),
    "JSON records": (FRAME.to_json(orient="records", indent=2), "en"),
    "JSON columns": (FRAME.to_json(), "en"),
    "JSON strings": (json.dumps(EN, indent=1), "1"),
    "lines of JSON strings": (each("{0}", list(map(json.dumps, EN))), "1"),
    "D- lines": (each("D-{n}\t-0.151\t{0}", EN), "D"),
    "fairseq-generate": (f"2026-01-01 | INFO | loading\n{SHUFFLED}Generate test with beam=5\n", "D"),
    "SGML": (f'<srcset setid="a">\n<doc sysid="ref" docid="b">\n<p>\n{SEGMENTS}</p>\n</doc>\n</srcset>\n', "seg"),
    "XML": (
        f'<?xml version="1.0"?>\n<dataset><doc id="a"><src lang="en"><p>{ESCAPED}</p></src>'
        f'<ref translator="A"><p>{each("<seg>{0}</seg>", ES)}</p></ref></doc></dataset>',
        "src",
    ),
    "marks": (each("{0}", [line.replace("dog", "[F]dog[/F]").replace("We", "<M>We</M>") for line in EN]), "unmarked"),
}


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_a_layout_is_refused_with_a_cure_that_works(layout, ending, tmp_path):
    content, column = LAYOUTS[layout]
    path = saved(tmp_path, content.replace("\r\n", "\n").replace("\n", ending))
    with pytest.raises(InputError) as refused:
        as_text(path)
    assert f"{path}#{column}" in str(refused.value) and "\n" not in str(refused.value)
    assert list(as_text(f"{path}#{column}").lines) == EN
    assert as_text(f"{path}#as-is").lines == tuple(" ".join(line.split()) for line in content.splitlines())
    with pytest.raises(InputError, match="the text.*give the sentences alone"):
        as_text(content.splitlines() * (1 if "\n" in content.strip() else 2))


@pytest.mark.parametrize(
    "lines",
    [
        EN,
        ["Yes, I do.", "No, I don't.", "Well, maybe."],
        ["Yes , I do .", "No , I don &apos;t .", "It &apos;s ; fine &apos;t"],
        ['"Hello," he said.', '"Go," she said.'],
        ['"Hello, you."'],
        ['"Hello, you."', "Well, no."],
        ['"It began, he says.', "It went on.", 'It ended."'],
        ["It costs 1,000.", "It costs 2,500."],
        ["1 dog barks.", "2 dogs bark.", "3 dogs bark."],
        ["1. Opening.", "Some words.", "2. Closing."],
        ["[Applause]", "{laughs} So.", "[1] A note."],
        ["他来了,我走了。", "你好,世界。"],
        ["<unk> is here.", "a < b > c", "[sic] and </s>"],
        ["# of cases", "text", "source"],
        ["One\ttab.", "None.", "None here."],
    ],
)
def test_ordinary_text_raises_no_alarm(lines, tmp_path):
    expected = tuple(" ".join(line.split()) for line in lines)
    assert as_text(saved(tmp_path, "\n".join(lines))).lines == as_text(lines).lines == expected


def test_real_corpora_are_text_or_tables(corpora, tmp_path):
    tables = [saved(tmp_path, "\n".join(read_file(x)[::80]), x.name) for x in corpora.glob("tatoeba/*.tsv")]
    texts = [*corpora.glob("un/UNv1*"), *corpora.glob("cocoa/*.en"), *corpora.glob("cocoa/*formal.de")]
    columns = [f"{path}#{column}" for path in tables for column in (1, 2)]
    for path in [*texts, *columns, *(f"{path}#3" for path in corpora.glob("winomt/en.txt"))]:
        file, _, column = str(path).partition("#")
        raw = [line.split("\t")[int(column) - 1] if column else line for line in read_file(file)]
        assert as_text(path).lines == tuple(" ".join(line.split()) for line in raw)
        for start in range(0, min(len(raw), 1000) - 10, 10):  # users cut small samples from them
            as_text(raw[start : start + 10])
    for path in [*tables, *corpora.glob("winomt/en.txt")]:
        with pytest.raises(InputError, match="is a table between tabs"):
            as_text(path)
    for path in corpora.glob("cocoa/*.annotated.de"):
        with pytest.raises(InputError, match="has marks such as"):
            as_text(path)
        assert as_text(f"{path}#unmarked").lines == as_text(str(path).replace(".annotated", "")).lines


CELL = st.lists(st.sampled_from(["dog", "é", "a,", '"no"', "b;", "猫", "don't"]), min_size=2, max_size=4).map(" ".join)


@given(
    st.lists(st.tuples(CELL, CELL | st.just("two\nlines")), min_size=1, max_size=5),
    st.sampled_from("\t,;"),
    st.sampled_from([csv.QUOTE_MINIMAL, csv.QUOTE_ALL, csv.QUOTE_NONNUMERIC]),
)
def test_whatever_csv_writes_is_read_back(tmp_path_factory, rows, separator, quoting):
    numbered = [(number, *row) for number, row in enumerate(rows)]
    content = written([("id", "source", "target"), *numbered], delimiter=separator, quoting=quoting)
    table = read_table(saved(tmp_path_factory.getbasetemp(), content), expected=True)
    assert table.header == ("id", "source", "target") and [row.cells[1:] for row in table.rows] == rows


def test_a_column_keeps_its_blank_rows_and_knows_its_lines(tmp_path):
    path = tmp_path / "a#b.tsv.gz"
    path.write_bytes(gzip.compress(b"Title\nid\tMy text\n1\tOne.\n\n3\t\n4\tFour.\n"))
    for column in ("2", "my TEXT"):
        text = as_text(path.with_name(f"{path.name}#{column}"))
        assert text.lines == ("One.", "", "", "Four.") and text.where(3).endswith("line 6")
    assert read_file(f"{path}#2,id")[0] == "One.\t1"


@pytest.mark.parametrize(
    ("content", "column", "message"),
    [
        ("A b.\tC d.\n", "3", "no single column is '3'; choose among 1 'A b.', 2 'C d.'"),
        ("en\tes\nA b.\tC d.\n", "fr", "choose among en, es"),
        ("A b.\tC d.\n", "1,2", "names 2 columns"),
        ("A.\tB.\nC.\nD.\tE.\n", "2", "line 2 has 1 column, and the table has 2"),
        ("A.\tB.\nC\tc.\tD.\nE.\tF.\n", "2", "line 2 has 3 columns"),
        ("A.,B.\nYes, I do.,Sí.\nE.,F.\n", "2", "line 2 has 3 columns, and others have 2: put quotation marks"),
        ('{"a": "b"}\n{"a": \n', "a", "line 2: damaged JSON"),
        ("D-0\t-1.0\ta\nD-1\t-1.0\tb\nD-0\t-1.0\tc\n", "D", "line 3: a second D-0"),
        ("1\tA [F]b[/F].\n", "2", "line 1 has marks.*#2,unmarked"),
    ],
)
def test_a_column_that_cannot_be_read_gets_its_true_cause(content, column, message, tmp_path):
    with pytest.raises(InputError, match=message):
        as_text(f"{saved(tmp_path, content)}#{column}")
