"""Heatmaps as SVG."""

from xml.etree import ElementTree

import numpy as np

from fairseq_neurons import heatmap

ARABIC = "الأمم المتحدة هنا"


def test_a_heatmap_is_red_above_zero_and_blue_below(tmp_path):
    np.save(tmp_path / "a.npy", [[2.0], [-2], [0], [1], [1], [1]])
    picture = heatmap(tmp_path / "a.npy", 0, text=["up <down> &", ARABIC])
    picture.save(tmp_path / "a.svg")
    assert picture._repr_svg_() == (tmp_path / "a.svg").read_text("utf-8")
    words = ElementTree.parse(tmp_path / "a.svg").findall("{*}g")
    assert [word.find("{*}text").text for word in words] == ["up", "<down>", "&", *ARABIC.split()]
    up, down, zero = (bytes.fromhex(word.find("{*}rect").get("fill")[1:]) for word in words[:3])
    assert up[0] > up[2] and down[0] < down[2] and zero == b"\xff\xff\xff"
    lefts = [float(word.find("{*}rect").get("x")) for word in words[3:]]
    assert lefts == sorted(lefts, reverse=True)
