"""docs/notebook.ipynb in a real kernel, and what it shows in a real browser."""

from pathlib import Path

import nbformat
import pytest
from nbclient import NotebookClient
from playwright.sync_api import expect

from pages import chromium, is_in_view, visit

NOTEBOOK = Path(__file__).parents[2] / "docs/notebook.ipynb"


@pytest.mark.slow
def test_a_notebook_shows_a_replay_a_table_and_a_poster(tmp_path, monkeypatch):
    monkeypatch.setenv("IPYTHONDIR", str(tmp_path))
    notebook = nbformat.read(NOTEBOOK, as_version=4)
    NotebookClient(notebook, resources={"metadata": {"path": tmp_path}}).execute()
    outputs = [output for cell in notebook.cells for output in cell.get("outputs", [])]
    replay, table, poster = (output.data for output in outputs)
    assert replay["text/plain"] == "<Trajectory of 'ddpg' on 'article', seed 0, 900 steps>"
    assert table["text/plain"] == "<Benchmark of learned, rule on 'wrong-side'>"
    assert poster["image/png"].startswith("iVBOR")
    shown = f"<meta charset=utf-8>{replay['text/html']}{table['text/html']}"
    (tmp_path / "shown.html").write_text(shown, "utf-8")
    with chromium() as browser, visit(browser, tmp_path / "shown.html", 960) as page:
        frame = page.frame_locator("iframe")
        expect(frame.locator("output")).to_have_text("t = 0")
        assert is_in_view(frame.locator(".controls"))
        frame.get_by_role("slider").fill("900")
        expect(frame.locator(".penned")).to_be_visible()
        assert page.locator("td:first-child").all_inner_texts() == ["learned", "rule"]
        expect(page.locator("td").nth(1)).to_have_text("100 % (63.1 to 100)")
