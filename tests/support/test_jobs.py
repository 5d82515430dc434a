import os
import signal
import socket
import time

import pytest

from gayau.api import GayauError
from gayau.support.jobs import Workers
from tests.errors import refused


def results(workers, work, shared, tasks):
    return [result for _, result in sorted(workers.run(work, shared, tasks, "Working"))]


@pytest.mark.parametrize("jobs", [1, 2])
def test_results_keep_their_tasks_order(jobs):
    assert results(Workers(jobs), lambda base, task: base**task, 2, range(6)) == [1, 2, 4, 8, 16, 32]


def test_the_data_is_sent_once_to_each_worker(cluster):
    for workers in (Workers(2), Workers(scheduler=cluster.scheduler_address)):
        copies = results(workers, lambda data, task: (os.getpid(), id(data)), bytearray(1000), range(20))
        assert len(set(copies)) == len({pid for pid, _ in copies}) <= 2
        assert os.getpid() not in dict(copies)


def test_a_cluster_finishes_the_work_of_a_killed_worker(cluster):
    def slow(base, task):
        time.sleep(0.05)
        return os.getpid(), base + task

    done = {}
    for index, (pid, result) in Workers(scheduler=cluster.scheduler_address).run(
        slow, 100, range(30), "Working"
    ):
        done[index] = result
        if len(done) == 5:
            os.kill(pid, signal.SIGKILL)
    assert done == {task: 100 + task for task in range(30)}


def test_an_error_in_a_worker_keeps_its_kind_and_message():
    def refuse(shared, task):
        raise GayauError("Race 3 has no runners.", "no_data")

    with refused("no_data", "Race 3"):
        results(Workers(2), refuse, None, range(2))


def test_a_dead_local_worker_is_explained():
    with refused("too_large", "--jobs 1"):
        results(Workers(2), lambda shared, task: os._exit(1), None, range(2))


@pytest.mark.slow
def test_an_address_with_no_scheduler_is_named(monkeypatch):
    monkeypatch.setattr("gayau.support.jobs._CONNECT_SECONDS", 1)
    with socket.socket() as closed:
        closed.bind(("127.0.0.1", 0))
        address = f"tcp://127.0.0.1:{closed.getsockname()[1]}"
        with refused("network", address):
            results(Workers(scheduler=address), max, 1, [2])
