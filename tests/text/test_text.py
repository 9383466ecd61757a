import pytest
from hypothesis import given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from fairseq_neurons import InputError
from fairseq_neurons.text.reading import as_parallel, as_text
from fairseq_neurons.text.words import Sentence, joined_spans

MOSES = MosesTokenizer("en")


def moses(line):
    return MOSES.tokenize(line, aggressive_dash_splits=True, return_str=True)


@pytest.mark.parametrize(
    "content",
    [
        "a b\n\nc é\n",
        "\ufeffa b\n\nc é\n",
        "a b\r\n\r\nc é\r\n",
        "a b\n\nc é",
        " a\u00a0b \n \t\nc  é\n",
        "a\rb\n\nc\u2028é\n",
        "a\x85b\n\x0c\nc\u202fé\n",
    ],
)
def test_files_as_people_save_them(tmp_path, content):
    (tmp_path / "text").write_bytes(content.encode())
    assert as_text(tmp_path / "text").lines == ("a b", "", "c é")


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (b"", "is empty"),
        (b"\xef\xbb\xbf \r\n\n", "is empty"),
        ("one\ntwo\ncafé\n".encode("cp1252"), "line 3: not UTF-8"),
        ("one\n".encode("utf-16"), "line 1: not UTF-8"),
        ("one\n".encode("utf-16-le"), "line 1: a NUL byte"),
        (b"one\rtwo\r", "bare CR"),
    ],
)
def test_unreadable_files_are_named(tmp_path, content, message):
    (tmp_path / "my text").write_bytes(content)
    with pytest.raises(InputError, match=f"my text.*{message}"):
        as_text(tmp_path / "my text")


def test_the_fingerprint_is_of_words_and_sentences():
    assert as_text(["a  b", "", "c"]).fingerprint == as_text(["a b", "c"]).fingerprint
    assert as_text(["a", "b c"]).fingerprint != as_text(["a b", "c"]).fingerprint


def test_parallel_texts_must_line_up():
    assert [text.lines for text in as_parallel(["a", "b", "", ""], ["x", "y"])] == [("a", "b"), ("x", "y")]
    with pytest.raises(InputError, match="source has 3 lines but the reference has 2"):
        as_parallel(["a", "", "b"], ["x", "y"])
    with pytest.raises(InputError, match="the reference, line 2 is blank"):
        as_parallel(["a", "b", "c"], ["x", "", "z"], blanks_must_match=True)


@pytest.mark.parametrize(
    ("line", "pieces", "representatives"),
    [
        ("Hello, world.", [["Hello", ","], ["world", "."]], ["Hello", "world"]),
        ("Hello , world", [["Hello"], [","], ["world"]], ["Hello", ",", "world"]),
        ("I don't", [["I"], ["don", "&apos;t"]], ["I", "&apos;t"]),
        ('("well-known") ?!', [["(", "&quot;", "well", "@-@", "known", "&quot;", ")"], ["?", "!"]], ["known", "!"]),
        ("R&D &amp;", [["R", "&amp;", "D"], ["&amp;", "amp", ";"]], ["D", "amp"]),
        ("be\x07ll rings", [["bell"], ["rings"]], ["bell", "rings"]),
    ],
)
def test_moses_tokens_go_back_to_their_words(line, pieces, representatives):
    sentence = Sentence("here", line, moses)
    assert [[sentence.pieces[place] for place in span] for span in sentence.spans] == pieces
    assert [sentence.pieces[place] for (place,) in sentence.pooled("last")] == representatives


@given(st.lists(st.text("abZ19.,'\"-&;<|[]()é猫$", min_size=1, max_size=6), min_size=1, max_size=6))
def test_the_pieces_of_a_word_spell_it(words):
    from sacremoses import MosesDetokenizer

    sentence = Sentence("here", " ".join(words), moses)
    spelled = ["".join(sentence.pieces[span.start : span.stop]).replace("@-@", "-") for span in sentence.spans]
    assert list(map(MosesDetokenizer().unescape_xml, spelled)) == words


def test_subword_pieces_go_back_to_their_words():
    assert Sentence("here", "cats sat", lambda _: "ca@@ ts sat").spans == [range(2), range(2, 3)]
    assert Sentence("here", "a (b", lambda _: "▁a ▁ ( b").spans == [range(1), range(1, 4)]
    assert joined_spans(["ca@@", "ts", "sat", "."]) == [range(2), range(2, 3), range(3, 4)]
    assert joined_spans(["▁ca", "ts", "▁", "(", "▁a"]) == [range(2), range(2, 4), range(4, 5)]
    assert joined_spans([]) == []


def test_a_word_without_tokens_is_refused():
    with pytest.raises(InputError, match="here: the tokenizer leaves nothing of word 1"):
        Sentence("here", "a \x07 b", moses).pooled("last")
