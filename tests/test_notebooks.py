"""The examples run."""

import subprocess
import sys
from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient

EXAMPLES = Path(__file__).parent.parent / "examples"
each_notebook = pytest.mark.parametrize("path", sorted(EXAMPLES.glob("*.ipynb")), ids=lambda path: path.stem)


@each_notebook
def test_a_notebook_is_stored_without_outputs(path):
    assert not any(cell.get("outputs") for cell in nbformat.read(path, 4).cells)


@pytest.mark.slow
@each_notebook
def test_a_notebook_runs_and_every_cell_but_the_first_shows_something(path, monkeypatch):
    monkeypatch.delenv("MPLBACKEND", raising=False)  # so that plots are drawn inline
    notebook = NotebookClient(nbformat.read(path, 4), timeout=600).execute(cwd=EXAMPLES)
    outputs = [cell.outputs for cell in notebook.cells if cell.cell_type == "code"]
    assert all(outputs[1:])
    assert any("image/png" in output.get("data", {}) for cell in outputs for output in cell)


@pytest.mark.slow
def test_the_flights_example_prints_what_pandas_finds(tmp_path):
    from examples.flights import load_flights

    command = [sys.executable, "-X", "utf8", EXAMPLES / "flights.py"]
    lines = subprocess.run(command, cwd=tmp_path, capture_output=True, encoding="utf-8", check=True).stdout.splitlines()
    flights = load_flights()
    want = [
        [f"2013-{month:02}", f"{len(group):,}", f"{group.dep_delay.mean():.1f}", str(group.tailnum.nunique())]
        for carrier in flights.carrier.value_counts().index[:3]
        for month, group in flights[flights.carrier == carrier].groupby("month")
    ]
    assert [[*words[:2], *words[-2:]] for line in lines if (words := line.split()) and "2013-" in line] == want
