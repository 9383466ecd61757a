"""The one heatmap, and words in scripts that matplotlib's own font lacks."""

import warnings

import numpy as np
import pytest
from matplotlib.figure import Figure

from fairseq_neurons.runtime import fonts
from fairseq_neurons.runtime.figures import save_figure
from fairseq_neurons.runtime.heatmap import add_scale, draw_heatmap, write_in_cell


def saved_with(word, folder):
    figure = Figure((1, 1))
    axes = figure.subplots()
    add_scale(draw_heatmap(axes, np.ones((1, 1)), [word], [word]), axes)
    with warnings.catch_warnings():
        warnings.simplefilter("error", UserWarning)
        save_figure(figure, folder, "a")
    return (folder / "a.png").read_bytes()


def test_a_heatmap_keeps_its_scale_and_its_cells_can_be_read():
    axes = Figure().subplots()
    image = draw_heatmap(axes, np.array([[0.1, -0.9, np.nan]]), ["row"], signed=True)
    assert image.get_clim() == (-1, 1) and not len(axes.get_xticks())
    assert [write_in_cell(image, 0, column, "x").get_color() for column in range(3)] == ["black", "white", "black"]


def test_letters_that_another_font_has_are_drawn_and_not_boxes(tmp_path, caplog):
    letters = "⌓⌔"  # matplotlib ships fonts with these, and its usual one lacks them
    assert not set(letters) & fonts._letters_of("DejaVu Sans")
    assert saved_with(letters[0], tmp_path) != saved_with(letters[1], tmp_path) and not caplog.text


@pytest.mark.parametrize(("word", "font"), [("猫です", "Noto Sans CJK"), ("แมว", "Noto Sans Thai")])
def test_one_line_names_a_font_that_is_not_installed(word, font, tmp_path, monkeypatch, caplog):
    usual = {"DejaVu Sans": fonts._installed()["DejaVu Sans"]}
    monkeypatch.setattr(fonts, "_installed", lambda: usual)
    fonts._name_a_font.cache_clear()
    saved_with(word, tmp_path)
    saved_with(word, tmp_path)
    assert len(caplog.records) == 1 and f"install {font}," in caplog.text
