import pandas as pd
import pytest

import predbounds as pb
from predbounds import plots

TABLE = pd.DataFrame(
    {"dataset": ["=1+1", "=1+1", r"$\bad$ <i>"], "procedure": "a_b", "upper": [0.1, 0.3, 1], "delta": 0.05}
)


def test_bounds_shows_means_delta_and_vacuity():
    figure = plots.bounds(TABLE)
    assert figure.axes[0].lines[0].get_xdata() == pytest.approx([0.2, 1])
    assert figure.get_suptitle() == "δ = 0.05"
    assert "vacuous" in [text.get_text() for text in figure.legends[0].texts]


def test_every_format_keeps_users_text_as_text(tmp_path):
    plots.save("x", plots.bounds(TABLE), TABLE, output_dir=tmp_path, formats=["png", "pdf", "csv", "tex"])
    assert (tmp_path / "x.png").read_bytes().startswith(b"\x89PNG")
    assert (tmp_path / "x.pdf").read_bytes().startswith(b"%PDF")
    assert (tmp_path / "x.csv").read_text().splitlines()[1] == "'=1+1,a_b,0.1,0.05"
    assert r"\$\textbackslash bad\$ $<$i$>$ & a\_b & 1.0000" in (tmp_path / "x.tex").read_text()
    with pytest.raises(ValueError, match="formats"):
        plots.save("x", None, TABLE, output_dir=tmp_path, formats=["gif"])


def test_a_failed_save_keeps_the_old_file(tmp_path):
    (tmp_path / "x.png").write_text("old")
    figure = plots.bounds(TABLE)
    figure.suptitle(r"$\bad$")
    with pytest.raises(ValueError, match="bad"):
        plots.save("x", figure, TABLE, output_dir=tmp_path)
    assert [path.read_text() for path in tmp_path.iterdir()] == ["old"]


def test_a_tree_is_drawn_with_each_nodes_bits():
    X = pd.DataFrame({r"$\cost$": ["a", "b"] * 20})
    figure = plots.tree(pb.ID3Classifier(schema=pb.Schema.infer(X, X.iloc[:, 0])).fit(X, X.iloc[:, 0]).tree_)
    assert figure._repr_png_()
    assert [text.get_text().split("\n")[1] for text in figure.axes[0].texts if text.get_bbox_patch()] == [
        "1.58 bits",
        "1.00 bits",
        "1.00 bits",
    ]
