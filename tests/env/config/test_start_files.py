"""`start.sheep` and `start.dogs` as CSV files."""

import pytest

from herding_env import ConfigError, load_config
from herding_env.config import csv_files

SHEEP = ((1.5, -2.0), (30.0, 4.25))


def start_from(tmp_path, text, encoding="utf-8"):
    (tmp_path / "start.csv").write_bytes(text.encode(encoding))
    return load_config(None, {"flock.size": 2, "start.sheep": tmp_path / "start.csv"}).start


@pytest.mark.parametrize("encoding", ["utf-8", "utf-8-sig", "utf-16"])
@pytest.mark.parametrize(
    "text",
    [
        "x,y\n1.5,-2\n30,4.25\n",
        "Monday's flock\r\n\r\nID;Y (m);X (m);\r\na;−2;1,5;\r\n;;;\r\nb;4,25;30;\r\n",
        'x,y\n"1,5",-2\n# the second\n30,"4,25"',
        'The x and y of each\n"x"|"y"\n1.5|-2\nx|y\n30|4.25\n',
        "x   y\n1.5 -2\n30  4.25\n",
        "kind\tx\ty\nSheep\t1.5\t-2\nDOG\t0\t0\nsheep \t3e1\t4.25\n",
    ],
)
def test_every_spelling_gives_the_same_positions(tmp_path, text, encoding):
    assert start_from(tmp_path, text, encoding).sheep == SHEEP


@pytest.mark.parametrize("x", ["1,234.5", "1.234,5", "1\N{NO-BREAK SPACE}234,5"])
def test_thousands_are_known_by_the_decimals_after_them(tmp_path, x):
    assert start_from(tmp_path, f"x\ty\n{x}\t2\n3\t4\n").sheep == ((1234.5, 2), (3, 4))


def test_one_file_beside_the_config_gives_both_and_is_not_needed_later(tmp_path):
    (tmp_path / "at.csv").write_text("kind,x,y\nsheep,500000,5400000\ndog,500009,5400000\n")
    (tmp_path / "mine.yaml").write_text("flock.size: 1\nstart: {sheep: at.csv, dogs: at.csv}\n")
    config = load_config(tmp_path / "mine.yaml")
    (tmp_path / "at.csv").unlink()
    start = load_config(None, config.model_dump()).start
    assert (start.sheep, start.dogs) == (((5e5, 5.4e6),), ((500009, 5.4e6),))


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ("", "no rows under a header"),
        ("x,z\n1,2\n", "no column 'y'"),
        ("x,y\n", "no rows"),
        ("x,y,x\n1,2,3\n", "two columns 'x'"),
        ("x,y\n1,2\n3,\n", "line 3: x or y is missing"),
        ("x,y\n1,2\n3\n", "line 3: x or y is missing"),
        ("x,y\n1,5,2\n3,4\n", "line 2: more cells than headings.*decimal comma"),
        ("x;y\n1,500;2\n3.5;4\n", "line 2: x must be a number, got '1,500'; use one decimal sign"),
        ('x,y\n"1,250",2\n3,4\n', "line 2: x must be a number, got '1,250'"),
        ("x\ty\tkg\n1,100\t2\t61.5\n3\t4\t58.2\n", "line 2: x must be a number, got '1,100'"),
        ("x\ty\n1,100\t2\n3\t4\n", "line 2: x must be a number, got '1,100'"),
        ("x;y\n1.100;2,5\n3,5;4\n", "line 2: x must be a number, got '1.100'"),
        ("x (cm),y (cm)\n1,2\n3,4\n", "the scenario's own unit"),
        ("x,y\n1,2\n3,inf\n", "line 3: coordinates must be within"),
        ("kind,x,y\nshep,1,2\n", "line 2: unknown kind 'shep'; did you mean 'sheep'"),
        ("x,y\n1,2\n", "1 positions for 2 sheep; change flock.size"),
        pytest.param("x,y\n" + "1,2\n" * (csv_files.MAX_START_ROWS + 1), "10,000 rows", id="long"),
    ],
)
def test_a_faulty_file_is_refused_with_the_cause(tmp_path, text, cause):
    with pytest.raises(ConfigError, match=f"start.sheep.*{cause}"):
        start_from(tmp_path, text)
