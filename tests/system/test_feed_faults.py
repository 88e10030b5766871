"""The feed rule while deliveries are late, and while processes die."""

import time

from harness import concurrently, eventually
from product import Board, bodies, follow_all, post, settle, whole_feed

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
    # Only the save carries the first post's whole reference.
    with proxy.holding(bytes.fromhex(first.id)):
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
    assert 49_999 <= store.calls("rpushx") - pushes < 52_000
    assert concurrently(lambda fan: whole_feed(feed, fan), readers[:-1]) == [["huge"]] * 401


def test_a_backlog_is_taken_over_at_once_and_not_done_twice(lab, store, proxy):
    feed, stalled = lab.feed(store), lab.feed(proxy, "--redis-timeout", "1m")
    feed.Follow(user_id="reader", target_id="a")
    assert whole_feed(feed, "reader") == []
    # Publishing pushes to the author's own inbox.
    pushes = store.calls("rpushx") + 1000
    with proxy.holding(PUSH_COMMAND):
        concurrently(lambda n: post(stalled, "a", n), range(1000))
        eventually(lambda: feed.GetDeliveryStatus().pending_posts == 0, seconds=9)
    time.sleep(1)
    # Only the steps that the stalled replica had begun are repeated.
    assert 1000 <= store.calls("rpushx") - pushes <= 1032
    assert len(whole_feed(feed, "reader")) == 1000


def test_a_follow_that_died_halfway_holds_and_heals(lab, store, proxy):
    feed, doomed = lab.feed(store), lab.feed(proxy)
    with proxy.holding(b"followers:"):
        call = doomed.start("Follow", user_id="reader", target_id="a")
        proxy.wait_until_caught()
        doomed.kill()
        proxy.cut()
    assert call.exception()
    for count in (1, 2):
        post(feed, "a", count)
        assert len(whole_feed(feed, "reader")) == count
    eventually(
        lambda: feed.GetUser(user_id="a").follower_count == 1 and not store.keys("*mirrors*")
    )
    post(feed, "a", 3)
    settle(feed)
    assert whole_feed(feed, "reader") == ["3", "2", "1"]


def test_a_late_mirror_does_not_undo_a_newer_change(lab, store, proxy):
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
