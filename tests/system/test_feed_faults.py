"""The feed rule while deliveries are late, and while processes die."""

import time

import pytest
from harness import Code, concurrently, eventually
from product import Board, bodies, follow_all, post, settle, whole_feed
from proxy import Proxy

PUSH_COMMAND = b"\r\nRPUSHX\r\n"


def test_an_unfollow_beats_a_pending_delivery(lab, store, proxy):
    feed = lab.feed(proxy)
    feed.Follow(user_id="reader", target_id="a")
    post(feed, "reader", "own")
    assert whole_feed(feed, "reader") == ["own"]
    with proxy.holding(PUSH_COMMAND):
        post(feed, "a", 1)
        proxy.wait_until_caught()
        status = feed.GetDeliveryStatus()
        assert status.pending_posts == 1 and status.oldest_pending_age.nanos > 0
        feed.Unfollow(user_id="reader", target_id="a")
        assert whole_feed(feed, "reader") == ["own"]
    settle(feed)
    assert whole_feed(feed, "reader") == ["own"]
    feed.Follow(user_id="reader", target_id="a")
    assert whole_feed(feed, "reader") == ["1", "own"]


def test_posts_that_arrive_out_of_order_are_read_in_order(lab, store, proxy):
    feed, slow = lab.feed(store, inbox=2), lab.feed(proxy, inbox=2)
    feed.Follow(user_id="reader", target_id="a")
    assert whole_feed(feed, "reader") == []
    post(feed, "a", 1)
    with proxy.holding(PUSH_COMMAND):
        post(slow, "a", 2)
        proxy.wait_until_caught()
        post(feed, "a", 3)
        eventually(lambda: bodies(feed.GetFeed(user_id="reader", page_size=1)) == ["3"])
    settle(feed)
    post(feed, "a", 4)
    settle(feed)
    for page_size in (1, 2, 3, 20):
        assert whole_feed(feed, "reader", page_size) == ["4", "3", "2", "1"]


def test_a_post_delivered_between_a_rebuilds_pull_and_its_save_is_kept(lab, store, proxy):
    feed, slow = lab.feed(store), lab.feed(proxy)
    feed.Follow(user_id="reader", target_id="a")
    first = post(feed, "a", 1)[0].post
    settle(feed)
    # Only the save carries the first post's stamp, followed by its author's index.
    with proxy.holding(bytes.fromhex(first.id)[:7] + b"\0\0"):
        reading = slow.start("GetFeed", user_id="reader")
        proxy.wait_until_caught()
        post(feed, "a", 2)
        settle(feed)
    assert bodies(reading.result()) == ["1"]
    assert whole_feed(feed, "reader") == ["2", "1"]


def test_a_small_delivery_does_not_wait_for_a_huge_one_which_survives_a_kill(lab, store, proxy):
    feed = lab.feed(store, threshold=100_000)
    fans = [f"fan{n}" for n in range(99_999)]
    follow_all(feed, [(fan, "a") for fan in fans] + [(f"friend{n}", "b") for n in range(3)])
    readers = fans[::250] + fans[-1:] + ["friend2"]
    assert not any(concurrently(lambda reader: whole_feed(feed, reader), readers))
    feed.stop()

    feed = lab.feed(proxy, threshold=100_000)
    with proxy.holding(b"inbox:fan50000\r\n"):
        post(feed, "a", "huge")
        post(feed, "b", "small")
        proxy.wait_until_caught()
        assert whole_feed(feed, "friend2") == ["small"]
        assert feed.GetDeliveryStatus().pending_posts == 1
        feed.kill()
        proxy.cut()

    pushes = store.calls("rpushx")
    feed = lab.feed(store, threshold=100_000)
    settle(feed)
    # It goes on from the step that was cut short, which began at this follower.
    assert store.calls("rpushx") - pushes == 52_000
    assert concurrently(lambda fan: whole_feed(feed, fan), readers[:-1]) == [["huge"]] * 401


def test_a_backlog_is_taken_over_at_once_and_coalesced(lab, store, proxy):
    feed, stalled = lab.feed(store), lab.feed(proxy, "--redis-timeout", "1m")
    feed.Follow(user_id="reader", target_id="a")
    assert whole_feed(feed, "reader") == []
    # Publishing pushes to the author's own inbox.
    pushes = store.calls("rpushx") + 1000
    with proxy.holding(PUSH_COMMAND):
        concurrently(lambda n: post(stalled, "a", n), range(1000))
        eventually(lambda: feed.GetDeliveryStatus().pending_posts == 0, seconds=9)
    time.sleep(1)
    # The posts went together, and the stalled replica repeated only the steps that it had begun.
    assert 4 <= store.calls("rpushx") - pushes <= 30
    assert len(whole_feed(feed, "reader")) == 1000


def die_in(lab, proxy, pattern, method, **fields):
    doomed = lab.feed(proxy)
    with proxy.holding(pattern):
        call = doomed.start(method, **fields)
        proxy.wait_until_caught()
        doomed.kill()
        proxy.cut()
    assert call.exception()


def followers(feed, user):
    ids = feed.ListFollowers(user_id=user).user_ids
    return ids if len(ids) == feed.GetUser(user_id=user).follower_count else None


@pytest.mark.parametrize("pattern", [b"followers:", b"inbox:reader"])
def test_a_follow_that_died_halfway_heals(lab, store, proxy, pattern):
    feed = lab.feed(store)
    post(feed, "a", 1)
    die_in(lab, proxy, pattern, "Follow", user_id="reader", target_id="a")
    post(feed, "a", 2)
    assert whole_feed(feed, "reader") == []
    eventually(lambda: not store.keys("*chores*"))
    assert followers(feed, "a") == ["reader"] and whole_feed(feed, "reader") == ["2", "1"]
    post(feed, "a", 3)
    settle(feed)
    assert whole_feed(feed, "reader") == ["3", "2", "1"]


@pytest.mark.parametrize("method", ["Unfollow", "Block", "EraseUser"])
def test_a_follows_end_that_died_halfway_heals(lab, store, proxy, method):
    feed = lab.feed(store)
    feed.Follow(user_id="reader", target_id="a")
    fields = {"user_id": "reader"} | ({} if method == "EraseUser" else {"target_id": "a"})
    die_in(lab, proxy, b"blockers:" if method == "Block" else b"followers:", method, **fields)
    eventually(lambda: not store.keys("*chores*"))
    assert followers(feed, "a") == [] and feed.GetUser(user_id="reader").following_count == 0


def test_a_follow_with_an_earlier_seat_survives_the_end_of_a_later_one(lab, store, proxy):
    second = Proxy(store)
    feed, slow, slower = lab.feed(store), lab.feed(proxy), lab.feed(second)
    pair = {"user_id": "reader", "target_id": "a"}
    with second.holding(b"followers:"):
        with proxy.holding(b"blocked:reader"):
            following = slow.start("Follow", **pair)
            proxy.wait_until_caught()
            feed.Follow(**pair)
            unfollowing = slower.start("Unfollow", **pair)
            second.wait_until_caught()
        following.result()
    unfollowing.result()
    assert followers(feed, "a") == ["reader"] and feed.GetUser(user_id="reader").following_count
    second.close()


def test_a_follow_that_is_finished_after_an_erasure_leaves_nothing(lab, store, proxy):
    feed = lab.feed(store)
    die_in(lab, proxy, b"inbox:reader", "Follow", user_id="reader", target_id="a")
    feed.EraseUser(user_id="a")
    eventually(lambda: not store.keys("*{f[0-9]*"))


def test_copies_of_what_redis_has_lost_are_dropped(lab, store, proxy):
    feed = lab.feed(proxy)
    id = post(feed, "a", 1)[0].post.id
    settle(feed)
    assert feed.GetPosts(post_ids=[id]).posts
    store.client.delete(*store.keys("*posts:*"))
    proxy.cut()
    eventually(lambda: "connected to Redis" in feed.log() and feed.is_serving())
    assert feed.GetPosts(post_ids=[id]).missing_post_ids == [id]


def test_a_block_that_is_finished_late_ends_no_later_follow(lab, store, proxy):
    feed = lab.feed(store)
    die_in(lab, proxy, b"blockers:", "Block", user_id="a", target_id="reader")
    feed.Unblock(user_id="a", target_id="reader")
    feed.Follow(user_id="reader", target_id="a")
    eventually(lambda: not store.keys("*chores*"))
    assert followers(feed, "a") == ["reader"]


@pytest.mark.parametrize("pattern", [b"blocked:reader", b"followers:", b"inbox:reader"])
def test_a_follow_does_not_get_past_a_block_that_overtakes_it(lab, store, proxy, pattern):
    feed, slow = lab.feed(store), lab.feed(proxy)
    post(feed, "a", 1)
    with proxy.holding(pattern):
        call = slow.start("Follow", user_id="reader", target_id="a")
        proxy.wait_until_caught()
        feed.Block(user_id="a", target_id="reader")
    assert call.code() in (Code.OK, Code.FAILED_PRECONDITION)
    assert followers(feed, "a") == whole_feed(feed, "reader") == []


@pytest.mark.parametrize("method", ["Publish", "EditPost", "DeletePost", "EraseUser"])
def test_news_that_died_with_its_replica_reaches_the_others(lab, store, proxy, method):
    feed = lab.feed(store, threshold=1)
    feed.Follow(user_id="reader", target_id="a")
    follow_all(feed, [(f"fan{n}", "a") for n in range(2)])
    id = post(feed, "a", 1)[0].post.id
    assert whole_feed(feed, "reader") == ["1"]
    fields, expected = {
        "Publish": ({"author_id": "a", "body": b"2"}, ["2", "1"]),
        "EditPost": ({"post_id": id, "body": b"2"}, ["2"]),
        "DeletePost": ({"post_id": id}, []),
        "EraseUser": ({"user_id": "a"}, []),
    }[method]
    die_in(lab, proxy, b"\r\n$5\r\n20000\r\n", method, **fields)
    assert feed.GetDeliveryStatus().pending_posts == (method == "Publish")
    if method in ("DeletePost", "EraseUser"):
        getattr(feed, method)(**fields)
    else:
        eventually(lambda: not store.keys("*chores") and not store.keys("*deliveries"))
    assert whole_feed(feed, "reader") == expected


def test_a_replica_that_has_missed_news_forgets_its_copies(lab, store):
    feed, behind = lab.feed(store), lab.feed(store)
    id = post(feed, "a", 1)[0].post.id
    settle(feed)
    assert whole_feed(behind, "a") == ["1"]
    with behind.frozen():
        feed.EditPost(post_id=id, body=b"2")
        post(feed, "b", "later")
        settle(feed)
        store.client.xtrim("rf:{feed}bulletin", 1, approximate=False)
    assert whole_feed(behind, "a") == ["2"]


def test_a_seat_that_is_taken_late_does_not_undo_an_unfollow(lab, store, proxy):
    feed, slow = lab.feed(store), lab.feed(proxy)
    with proxy.holding(b"followers:"):
        call = slow.start("Follow", user_id="reader", target_id="a")
        proxy.wait_until_caught()
        feed.Unfollow(user_id="reader", target_id="a")
    call.result()
    assert feed.GetUser(user_id="a").follower_count == 0
    assert feed.GetUser(user_id="reader").following_count == 0


def test_replicas_agree_with_a_redis_that_went_back_in_time(lab, store):
    feed = lab.feed(store, threshold=1)
    for author in ("a", "b"):
        store.client.flushall()
        feed.Follow(user_id="reader", target_id=author)
        assert whole_feed(feed, "reader") == []
        post(lab.feed(store, threshold=1), author, author)
        assert whole_feed(feed, "reader") == [author]


def test_the_page_comes_without_ranks_while_ranking_is_frozen_or_stopped(lab, store):
    ranking = lab.server("ranking", store)
    feed = lab.feed(store, ranking=ranking)
    board = Board(ranking, None)
    board.submit("a", 1)
    post(feed, "a", "hello")

    def read():
        start = time.monotonic()
        page = feed.GetFeed(user_id="a", board_id=board.id)
        assert time.monotonic() - start < 0.6 and bodies(page) == ["hello"]
        assert bool(page.ranks_error) == page.ranks_unavailable != page.HasField("viewer_entry")
        return not page.ranks_unavailable

    eventually(read)
    with ranking.frozen():
        assert not read()
    eventually(read)
    ranking.stop()
    assert not read()
    lab.server("ranking", store, listen=ranking.address)
    eventually(read, seconds=5)
