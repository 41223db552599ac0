"""Files stay whole, whoever else writes and whoever is killed."""

import errno
import fcntl
import os
import subprocess
import sys
import time

import pytest

from herding_env import InputError
from herding_env.recording.storage import exclusive, replacing, write_text

WRITER = """
import sys
from herding_env.recording.storage import replacing
with replacing(sys.argv[1]) as file:
    file.write(sys.argv[2].encode() * 100_000)
    print(flush=True)
    input()
    file.write(sys.argv[2].encode() * 100_000)
"""


def stop_half_way(path, letter):
    """A process that has written half of its file, and writes the rest when it is sent a line."""
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
    writer = subprocess.Popen([sys.executable, "-c", WRITER, path, letter], **pipes)
    assert writer.stdout.readline()
    return writer


def test_two_writers_of_one_file_each_leave_it_whole(tmp_path):
    path = tmp_path / "result"
    with replacing(path) as first:
        first.write(b"a" * 100_000)
        write_text(path, "b" * 300_000)
        assert path.read_text() == "b" * 300_000
        first.write(b"a" * 100_000)
    assert path.read_text() == "a" * 200_000
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.slow
def test_the_next_command_clears_up_after_a_killed_writer_and_spares_a_living_one(tmp_path):
    path = tmp_path / "result"
    with stop_half_way(path, "a") as killed, stop_half_way(path, "b") as living:
        killed.kill()
        killed.wait()
        assert len(list(tmp_path.iterdir())) == 2
        write_text(path, "c")
        assert len(list(tmp_path.glob(".*.partial"))) == 1
        living.communicate(b"\n")
    assert living.returncode == 0
    assert path.read_text() == "b" * 200_000
    assert list(tmp_path.iterdir()) == [path]


def test_another_hosts_partial_file_goes_after_a_day_and_a_users_file_never(tmp_path):
    hours = {
        ".a.00000000-9999999-0123abcd.partial": 25,
        ".b.0123abcd.partial": 25,
        ".c.00000000-9999999-0123abcd.partial": 23,
        ".notes.partial": 25,
    }
    for name, age in hours.items():
        (tmp_path / name).touch()
        os.utime(tmp_path / name, (0, time.time() - 3600 * age))
    write_text(tmp_path / "result", "")
    assert sorted(path.name for path in tmp_path.glob(".*")) == list(hours)[2:]


def test_a_file_may_have_the_longest_name_that_the_system_allows(tmp_path):
    write_text(tmp_path / ("n" * 255), "text")
    assert (tmp_path / ("n" * 255)).read_text() == "text"


def flock_fails(monkeypatch, code):
    def flock(*_):
        raise OSError(code, os.strerror(code))

    monkeypatch.setattr(fcntl, "flock", flock)


@pytest.mark.filterwarnings("ignore:flock not supported")
def test_without_flock_a_stuck_lock_is_named_and_deleting_it_frees_the_folder(
    tmp_path, monkeypatch
):
    flock_fails(monkeypatch, errno.ENOSYS)
    lock = tmp_path / ".lock"
    lock.write_text("9999999\nanother-host\n")  # What a process that was killed there leaves.
    with pytest.raises(InputError) as refusal, exclusive(tmp_path, "training"):
        pass
    assert str(refusal.value).endswith(f"delete the lock file {lock}")
    lock.unlink()
    with exclusive(tmp_path, "training"):
        assert lock.exists()
    assert not lock.exists()


def test_a_file_system_that_refuses_locks_names_the_lock_file(tmp_path, monkeypatch):
    flock_fails(monkeypatch, errno.ENOLCK)
    with pytest.raises(OSError, match=r"No locks.*\.lock"), exclusive(tmp_path, "training"):
        pass
