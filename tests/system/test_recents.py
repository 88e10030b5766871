"""Recent searches."""

import time
import unicodedata

import pytest
from harness import Code, eventually, refused
from product import ms_of, unique


class Recents:
    def __init__(self, ranking):
        self.ranking, self.user = ranking, unique("user")

    def call(self, method, **fields):
        reply = getattr(self.ranking, f"{method}Recent")(user_id=self.user, **fields)
        return [item.item for item in reply.items]

    def add(self, *items, **fields):
        return [self.call("Add", item=item, **fields) for item in items][-1]


@pytest.fixture
def recents(stack):
    return Recents(stack.ranking)


def test_the_newest_come_first_without_duplicates(recents):
    start = int(time.time() * 1000)
    assert recents.add(*"abcdefc") == recents.call("List", list_id="searches") == list("cfedb")
    assert (
        start
        <= ms_of(recents.ranking.ListRecent(user_id=recents.user).items[0].use_time)
        <= time.time() * 1000
    )
    assert recents.call("Remove", item=" e ") == list("cfdb")
    assert recents.add("x", list_id="views") == ["x"]
    assert recents.call("Clear") == recents.call("List") == []
    assert recents.call("List", list_id="views") == ["x"]


def test_order_holds_within_one_tick_of_the_clock(stack, recents):
    recents.add("a")
    (key,) = stack.redis.keys(f"*}}{recents.user}\x1f*")
    stack.redis.client.zadd(key, {"a": int(time.time() + 60) * 10**6})
    assert recents.add(*"bcdefc") == list("cfedb")


def test_items_are_trimmed_and_composed(recents):
    assert recents.add("한글", "\u3000" + unicodedata.normalize("NFD", "한글") + "\n") == ["한글"]


def test_a_list_remembers_how_many_to_keep(recents):
    recents.add("a", keep=7)
    assert recents.add(*"bcdefgh") == list("hgfedcb")
    assert recents.add("i", keep=2) == recents.add("h", "i") == ["i", "h"]


def test_items_and_keys_expire(stack, recents):
    recents.add("old", ttl={"seconds": 1})
    time.sleep(0.6)
    assert recents.add("new") == ["new", "old"]
    eventually(lambda: recents.call("List") == ["new"])
    eventually(
        lambda: not stack.redis.keys(f"*}}{recents.user}")
        + stack.redis.keys(f"*}}{recents.user}\x1f*")
    )


@pytest.mark.parametrize(
    "fields",
    [
        {"item": " "},
        {"item": "x" * 1025},
        {"keep": 1001},
        {"keep": -1},
        {"ttl": {"seconds": -1}},
        {"list_id": "\n"},
    ],
)
def test_bad_arguments_are_refused(recents, fields):
    with refused(Code.INVALID_ARGUMENT, next(iter(fields))):
        recents.call("Add", **{"item": "a"} | fields)


def test_a_user_has_a_limited_number_of_lists(recents):
    for n in range(100):
        recents.add("a", list_id=str(n))
    with refused(Code.RESOURCE_EXHAUSTED, "lists"):
        recents.add("a")
    assert recents.add("b", list_id="7") == ["b", "a"]
    recents.call("Clear", list_id="7")
    assert recents.add("a") == ["a"]
    with refused(Code.RESOURCE_EXHAUSTED, "lists"):
        recents.add("a", list_id="7")
