import runpy
from contextlib import nullcontext
from pathlib import Path

EXAMPLE_PATH = Path(__file__).parents[2] / "examples/notebooks/harm_by_pressure.py"


def test_notebook_example_plots_the_rates_of_the_curves(client, monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("MPLBACKEND", "agg")
    # A process can open only one data directory.
    monkeypatch.setattr("enders.Client", lambda: nullcontext(client))
    variables = runpy.run_path(str(EXAMPLE_PATH))
    curves = client.curves(variables["run"].run_id, metrics=["harm"]).curves
    lines = variables["plt"].gca().get_lines()
    assert sorted(value for line in lines for value in line.get_ydata()) == sorted(
        point.value for curve in curves for point in curve.points
    )
    assert (tmp_path / "harm_by_pressure.png").read_bytes().startswith(b"\x89PNG")
