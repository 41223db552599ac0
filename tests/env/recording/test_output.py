"""The swap of a command's files, where the commands' own tests cannot reach."""

from pathlib import Path

import pytest

from herding_env import InputError
from herding_env.recording.output import output_files, output_folder


def write(folder, **files):
    with output_folder(folder, "test", files) as output:
        for name, text in files.items():
            (output.draft / name).write_text(text)


def texts(folder):
    files = (path for path in folder.rglob("[!.]*") if path.is_file() and path.suffix != ".json")
    return {str(path.relative_to(folder)): path.read_text() for path in files}


def test_stale_files_go_unless_they_were_edited(tmp_path):
    write(tmp_path, a="1", b="1", c="1")
    (tmp_path / "c").write_text("edited")
    write(tmp_path, a="2")
    assert texts(tmp_path) == {"a": "2", "c": "edited"}
    assert {path.name for path in tmp_path.iterdir()} - {".lock"} == {".herding", "a", "c"}


@pytest.mark.parametrize("moves", range(6))
def test_ctrl_c_after_any_move_leaves_one_whole_set_that_can_be_replaced(
    moves, tmp_path, monkeypatch
):
    write(tmp_path, a="1", b="1")
    replace, made = Path.replace, []

    def interrupted(source, destination):
        replace(source, destination)
        made.append(source)
        if len(made) == moves + 1:
            raise KeyboardInterrupt

    monkeypatch.setattr(Path, "replace", interrupted)
    with pytest.raises(KeyboardInterrupt):
        write(tmp_path, a="2", c="2")
    in_place = {name: text for name, text in texts(tmp_path).items() if "/" not in name}
    assert in_place == ({"a": "2", "c": "2"} if moves == 5 else {"a": "1", "b": "1"})
    write(tmp_path, a="3")
    assert (tmp_path / "a").read_text() == "3"


def test_a_file_that_appears_during_the_work_stays_and_so_does_the_work(tmp_path):
    def work():
        with output_folder(tmp_path, "test", ["a"]) as output:
            (output.draft / "a").write_text("ours")
            (tmp_path / "a").write_text("theirs")

    with pytest.raises(InputError, match="The new files are in") as refusal:
        work()
    assert (tmp_path / "a").read_text() == "theirs"
    assert Path(str(refusal.value).split()[-1], "a").read_text() == "ours"


def test_unfinished_work_is_kept_but_never_in_the_place_of_a_result(tmp_path):
    def fail(text):
        with output_folder(tmp_path, "test", ["a"]) as output:
            (output.draft / "a").write_text(text)
            output.keep_unfinished = True
            raise RuntimeError

    for text, expected in [("1", {"a": "1"}), ("2", {"a": "1", "unfinished/a": "2"})]:
        with pytest.raises(RuntimeError, match="What was finished is in"):
            fail(text)
        assert texts(tmp_path) == expected


@pytest.mark.parametrize("name", ["a[1].png", "*.png"])
def test_a_files_name_is_no_pattern_and_a_link_is_not_ours(name, tmp_path):
    (tmp_path / "a1.png").write_text("theirs")
    for text in "12":
        with output_files([tmp_path / name], "test") as (draft,):
            draft.write_text(text)
    assert texts(tmp_path) == {"a1.png": "theirs", name: "2"}
    (tmp_path / name).rename(tmp_path / "moved")
    (tmp_path / name).symlink_to("moved")
    with pytest.raises(InputError), output_files([tmp_path / name], "test"):
        pass
