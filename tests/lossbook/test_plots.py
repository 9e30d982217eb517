import json

import matplotlib.pyplot as plt
import numpy as np
import pytest

from lossbook import plots
from lossbook.plots import Bars, Curve, Frame, Panel, Points, Slider


@pytest.fixture
def outputs(monkeypatch):
    shown = []
    plt.switch_backend("agg")
    monkeypatch.setattr(
        plots, "publish_display_data", lambda data, metadata=None: shown.append((data, metadata))
    )
    with plt.rc_context():
        plots.use_style()
        yield shown


def frame(*marks, **options):
    return Frame(Panel(marks, xlabel="x", ylabel="y", **options))


def play(outputs, draw, *sliders):
    """What the website receives, which must be strict JSON."""
    plots.play(draw, *sliders, caption="A point.", alt="A line.")
    return json.loads(json.dumps(outputs[0][1]["lossbook"]["play"], allow_nan=False))


def test_a_figure_is_shown_once_with_its_alt_text_and_caption(outputs):
    plots.show(plt.subplots()[0], "The square $r^2$\n    grows fast.", alt="A parabola.")
    (picture, metadata), (caption, _) = outputs
    assert picture["image/png"].startswith("iVBORw0KGgo")  # The PNG signature, in base64.
    assert metadata["lossbook"] == {"alt": "A parabola."}
    assert caption == {"text/markdown": "The square $r^2$ grows fast."}
    assert plt.get_fignums() == []


@pytest.mark.parametrize(("caption", "alt"), [("", "A line."), ("A point.", " ")])
def test_a_figure_needs_a_caption_and_alt_text(outputs, caption, alt):
    with pytest.raises(ValueError, match="needs a caption"):
        plots.show(plt.subplots()[0], caption, alt)


def test_frames_follow_the_sliders_with_the_last_moving_fastest(outputs):
    sliders = Slider("a", [1, 2], start=2), Slider("b", [10, 20, 30], start=19)
    figure = play(outputs, lambda a, b: frame(Curve([0, 1], a + b)), *sliders)
    heights = [figure["arrays"][entry["marks"][0][1]] for entry in figure["frames"]]
    assert heights == [[height, height] for height in (11, 21, 31, 12, 22, 32)]
    assert [slider["start"] for slider in figure["sliders"]] == [1, 1]
    assert figure["arrays"].count([0, 1]) == 1


@pytest.mark.parametrize("mark", [Curve, Points, Bars])
@pytest.mark.parametrize("scale", ["linear", "log"])
def test_the_axes_cover_every_frame(outputs, mark, scale):
    figure = play(
        outputs, lambda y: frame(mark([0, 1], [y, np.inf]), yscale=scale), Slider("y", [0.1, 5, 90], 5)
    )
    low, high = figure["panels"][0]["y"]["limits"]
    assert low < 0.1 and 90 < high < 200
    assert [5, None] in figure["arrays"]


def test_slider_values_read_as_people_write_them():
    assert Slider("z", np.linspace(-0.3, 0.1, 5), 0).texts == ["−0.3", "−0.2", "−0.1", "0", "0.1"]
    assert Slider("p", [1e-20, 1e-15, 20_190], 0).texts == ["1e−20", "1e−15", "20190"]


def test_frames_must_hold_the_same_marks(outputs):
    with pytest.raises(ValueError, match="same marks"):
        play(outputs, lambda a: frame(Points(0, 0, f"a = {a}")), Slider("a", [1, 2], 1))


def test_a_figure_too_heavy_for_a_page_is_refused(outputs):
    x = np.arange(30_000)
    with pytest.raises(ValueError, match="fewer slider values"):
        play(outputs, lambda a: frame(Curve(x, a * x)), Slider("a", [2, 3, 4], 2))
