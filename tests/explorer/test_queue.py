import threading

from driving import wait_until

from unweave import InputError
from unweave_explorer.jobs.queue import QUEUE, Job, Queue


class Counting(Job):
    def __init__(self, name, steps, log, gate, key=None):
        super().__init__(key)
        self.name, self.steps, self.log, self.gate = name, steps, log, gate

    def advance(self):
        self.gate.wait()
        self.log.append(self.name)
        self.steps -= 1
        if not self.steps:
            self.end("finished")


def line_up(queue, *specs):
    log, gate = [], threading.Event()
    jobs = [Counting(name, steps, log, gate, *key) for name, steps, *key in specs]
    for job in jobs:
        queue.submit(job)
    return jobs, log, gate


def finish(queue, jobs, gate):
    gate.set()
    wait_until(lambda: not any(job in queue for job in jobs))


def test_jobs_are_served_in_order_and_know_their_place():
    queue = Queue(turn=1000)
    jobs, log, gate = line_up(queue, ("a", 2), ("b", 2), ("c", 2), ("d", 2))
    assert [queue.ahead_of(job) for job in jobs] == [0, 1, 2, 3]
    jobs[1].cancel()
    assert queue.ahead_of(jobs[3]) == 2
    finish(queue, jobs, gate)
    assert "".join(log) == "aaccdd"


def test_a_long_job_lets_others_go_first_but_not_its_twin():
    queue = Queue(turn=0)
    jobs, log, gate = line_up(queue, ("a", 3, "same"), ("t", 1, "same"), ("b", 2))
    finish(queue, jobs, gate)
    assert "".join(log) == "ababat"


def test_a_held_job_leaves_the_queue_and_comes_back():
    queue = QUEUE
    jobs, log, gate = line_up(queue, ("a", 3), ("b", 1))
    jobs[0].hold(True)
    finish(queue, jobs, gate)
    assert [job.state for job in jobs] == ["held", "finished"]
    jobs[0].hold(False)
    finish(queue, jobs, gate)
    assert "".join(log) in ("abaa", "baaa")


def test_a_failure_is_the_job_s_own_and_tells_the_visitor_no_internals():
    class Failing(Job):
        def advance(self):
            raise self.key

    queue = Queue()
    failing = [Failing(InputError("Too short.", "lags")), Failing(OSError("a server's path"))]
    for job in failing:
        queue.submit(job)
    jobs, log, gate = line_up(queue, ("a", 1))
    finish(queue, jobs, gate)
    assert (str(failing[0].error), failing[0].error.setting) == ("Too short.", "lags")
    assert "path" not in str(failing[1].error)
    assert log == ["a"]
