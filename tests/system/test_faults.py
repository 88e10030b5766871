"""TEST_FAULTS and TEST_SEED make it longer and different. See docs/reliability.md."""

import os
import time

import pytest
from callers import Callers
from harness import eventually
from history import WRITES_PER_MEMBER, History, Screen
from nemesis import Nemesis

FAULTS = int(os.environ.get("TEST_FAULTS", 9))
SEED = int(os.environ.get("TEST_SEED", 1))


@pytest.mark.parametrize("deployment", ["one Redis", "Cluster"])
def test_the_three_rules_hold_through_faults(lab, deployment):
    nemesis = Nemesis(lab, deployment == "Cluster", SEED)
    callers = Callers(*nemesis.clients(), SEED)
    callers.history.failovers = nemesis.failovers
    with callers.running() as has_failed:
        time.sleep(1.5)
        nemesis.strike(FAULTS, has_failed)
        time.sleep(6 * bool(nemesis.failovers))
    for place in nemesis.servers:
        nemesis.await_recovery(place)
    history = callers.conclude()
    print(f"{deployment}, seed {SEED}: {callers.answers} answers through {dict(nemesis.done)}")
    assert list(history.violations())[:5] == []
    assert sum(nemesis.done.values()) == FAULTS and history.finals and history.pages
    judged = len(list(history.posts_owed_to_polls()))
    print(f"polls were held to {judged} of {len(history.posts)} posts")
    assert judged > len(history.posts) / 3 or FAULTS < 100


def test_the_checker_accepts_a_look_before_the_first_write():
    history = History(screens=[Screen("live", "nobody", 1, 2, 0, 0, [])])
    assert list(history.violations()) == []


class Faulty:
    """A replica with a bug in one of its methods, which strikes on every tenth call."""

    def __init__(self, server, method, bug):
        self.server, self.method, self.bug, self.calls = server, method, bug, 0

    def __getattr__(self, name):
        real = getattr(self.server, name)
        self.calls += name == self.method
        return (
            (lambda **fields: self.bug(real, fields))
            if name == self.method and self.calls % 10 == 2
            else real
        )


def forget(method, fields):
    pass


def repeat(method, fields):
    method(**fields | {"request_id": "another" + fields["request_id"]})
    return method(**fields)


def misnumber(method, fields):
    reply = method(**fields)
    reply.entries[-1].rank += 1
    return reply


def omit(method, fields):
    reply = method(**fields | {"size": 100})
    del reply.entries[1:-1]
    reply.entries[-1].rank = len(reply.entries)
    return reply


def inflate(method, fields):
    reply = method(**fields)
    reply.entries[0].score += 4**WRITES_PER_MEMBER
    return reply


def shuffle(method, fields):
    reply = method(**fields)
    reply.items.reverse()
    return reply


def reseal(method, fields):
    reply = method(**fields)
    reply.checksum += "0"
    return reply


def test_the_checker_catches_a_planted_bug_of_each_kind(lab, store):
    ranking, feed = lab.server("ranking", store), lab.feed(store)
    scheduler = lab.scheduler(store, ranking)
    callers = Callers(
        [
            ranking,
            *(
                Faulty(ranking, *bug)
                for bug in [
                    ("SubmitScore", forget),
                    ("SubmitScore", repeat),
                    ("GetAround", misnumber),
                    ("GetAround", omit),
                    ("GetAround", inflate),
                ]
            ),
        ],
        [Faulty(scheduler, "FinalizePeriod", reseal)],
        [
            feed,
            Faulty(feed, "Publish", forget),
            Faulty(feed, "Publish", repeat),
            Faulty(feed, "GetFeed", shuffle),
        ],
        SEED,
    )
    with callers.running():
        eventually(lambda: callers.history.finals and len(callers.history.posts) > 150)
    kinds = {kind for kind, *_ in callers.conclude().violations()}
    assert kinds >= {
        "lost write",
        "doubled write",
        "invented write",
        "wrong rank",
        "missing row",
        "misplaced post",
        "contradictory screen",
        "changed final",
        "lost post",
        "doubled post",
        "skipped post",
    }
    scheduler.kill()
    callers.history.finals.clear()
    with pytest.raises(AssertionError, match="no recovery"):
        callers.conclude(seconds=0.2)
