"""Deltas against a model and a full build, through folds, lost logs and dying schedulers."""

import random
import time
from collections import Counter

import pytest
from harness import eventually
from product import OFTEN, Board, at, ms_of, stored_bases

MEMBERS = [f"player:{n}" for n in range(2500)] + ["민수", "{x}", "z" * 128]


class Trial:
    def __init__(self, lab, store, seed, ties):
        self.lab, self.store, self.rng = lab, store, random.Random(seed)
        self.rankings = [lab.server("ranking", store, "--snapshot-cache-mb", mb) for mb in (1, 64)]
        self.schedulers = []
        self.start_scheduler()
        self.board = Board(self.rankings[0], self.schedulers[0], refresh_interval=OFTEN, ties=ties)
        self.dense = ties == "TIES_DENSE"
        self.live, self.clock = {}, 0

    def start_scheduler(self):
        ranking = self.rng.choice(self.rankings)
        self.schedulers.append(self.lab.scheduler(self.store, ranking, "--log-level", "debug"))

    def running(self):
        return [scheduler for scheduler in self.schedulers if not scheduler.killed]

    def write(self, count):
        submissions = []
        for member in self.rng.choices(MEMBERS[: self.rng.choice([30, 3000])], k=count):
            self.clock += self.rng.random() < 0.1
            scores = self.rng.randrange(40), self.rng.choice([0, 0, 0, -(2**40)])
            if self.live.get(member, ())[:2] != scores:
                self.live[member] = (*scores, self.clock)
            submissions.append(
                dict(
                    board_id=self.board.id,
                    member_id=member,
                    score=scores[0],
                    subscore=scores[1],
                    event_time=at(self.clock),
                )
            )
        for first in range(0, count, 1000):
            batch = submissions[first : first + 1000]
            reply = self.rng.choice(self.rankings).BatchSubmitScores(submissions=batch)
            assert {result.code for result in reply.results} == {0}

    def trickle(self):
        for _ in range(self.rng.randrange(1, 8)):
            self.write(self.rng.choice([1, 20, 900]))
            member = self.rng.choice(MEMBERS[:60])
            assert self.board.remove(member) == bool(self.live.pop(member, None))
            time.sleep(0.1)

    def overflow(self):
        (scheduler,) = self.running()
        with scheduler.frozen():
            for _ in range(40):
                self.write(1000)

    def kill(self):
        """Within a refresh or a fold, if luck will have it."""
        self.write(2000)
        time.sleep(self.rng.random() * 0.3)
        self.running()[0].kill()
        self.store.client.delete("rf:{boards}roster")
        self.start_scheduler()

    def freeze(self):
        """Another works meanwhile, and then both do."""
        self.write(2000)
        time.sleep(self.rng.random() * 0.3)
        with self.running()[0].frozen():
            self.store.client.delete("rf:{boards}roster")
            self.start_scheduler()
            self.trickle()
        self.trickle()
        self.running()[0].stop()

    def expected(self):
        order = sorted(
            self.live.items(), key=lambda m: (-m[1][0], -m[1][1], m[1][2], m[0].encode())
        )
        classes = {key: n for n, key in enumerate(dict.fromkeys(row[:2] for _, row in order), 1)}
        return [
            (classes[row[:2]] if self.dense else n, member, *row)
            for n, (member, row) in enumerate(order, 1)
        ]

    def served(self):
        self.board.ranking = self.rng.choice(self.rankings)
        entries = self.board.everything()
        return [(e.rank, e.member_id, e.score, e.subscore, ms_of(e.achieve_time)) for e in entries]

    def check(self):
        self.board.scheduler = self.running()[-1]
        if self.rng.random() < 0.5:
            self.board.build()
        else:
            eventually(lambda: self.served() == self.expected())
            time.sleep(0.11)  # The other replica's lease.
        expected = self.expected()
        assert self.served() == expected
        sample = sorted(self.rng.sample(expected, min(20, len(expected))), key=expected.index)
        found = self.board.ranks(*[row[1] for row in sample]).entries
        assert [(e.rank, e.member_id) for e in found] == [row[:2] for row in sample]


@pytest.mark.parametrize("seed, ties", [(1, "TIES_ORDINAL"), (2, "TIES_DENSE")])
def test_deltas_always_read_the_same_as_a_full_build(lab, store, seed, ties):
    trial = Trial(lab, store, seed, ties)
    steps = [trial.trickle] * 12 + [trial.kill] * 4 + [trial.freeze] * 2 + [trial.overflow] * 2
    seen = Counter()
    for step in [trial.trickle, *trial.rng.sample(steps, len(steps))]:
        step()
        trial.check()
        seen["deltas"] += trial.board.snapshot().delta_count > 0
    from_deltas = trial.served()
    trial.board.build(full=True)
    assert trial.served() == from_deltas

    logs = "".join(scheduler.log() for scheduler in trial.schedulers)
    assert seen["deltas"] > 5 and logs.count("folded") > 2 and logs.count("built a base") > 2
    assert "damaged" not in logs
    eventually(lambda: len(stored_bases(store)) == 1)
