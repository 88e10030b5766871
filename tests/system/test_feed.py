"""The feed rule, on examples. The threshold is 3 and an inbox holds 10."""

import time

import pytest
from harness import Code, concurrently, eventually, refused
from product import (
    bodies,
    follow_all,
    give_fans,
    ms_of,
    newest_first,
    post,
    rows,
    settle,
    start_reading,
    unique,
    whole_feed,
)

PUSH, PULL = 1, 2


def test_pages_run_past_the_inbox_and_tokens_keep_their_place(stack, feed, users):
    reader, a, _ = users
    start_reading(feed, reader, a)
    post(feed, a, *range(25))
    settle(feed)
    assert whole_feed(feed, reader, 5) == newest_first(range(25))
    token = feed.GetFeed(user_id=reader, page_size=5).next_page_token
    post(feed, a, *range(25, 75))
    settle(feed)
    page = stack.feeds[1].GetFeed(user_id=reader, page_size=5, page_token=token)
    assert bodies(page) == newest_first(range(15, 20))


def test_a_pulled_post_takes_its_place_among_pushed_ones(feed, users):
    reader, a, star = users
    give_fans(feed, star)
    start_reading(feed, reader, a, star)
    assert post(feed, star, "star")[0].delivery == PULL
    assert {reply.delivery for reply in post(feed, a, *range(15))} == {PUSH}
    settle(feed)
    assert whole_feed(feed, reader, 4) == newest_first(["star"], range(15))


def test_crossing_the_threshold_changes_nothing(lab, store):
    feed = lab.feed(store)
    start_reading(feed, "first", "a")
    assert {reply.delivery for reply in post(feed, "a", *range(5))} == {PUSH}
    start_reading(feed, "second", "a")
    start_reading(feed, "third", "a")
    assert {reply.delivery for reply in post(feed, "a", *range(5, 10))} == {PULL}
    start_reading(feed, "fourth", "a")
    for reader in ("second", "third"):
        feed.Unfollow(user_id=reader, target_id="a")
    assert {reply.delivery for reply in post(feed, "a", *range(10, 15))} == {PUSH}
    start_reading(feed, "third", "a")
    settle(feed)
    for threshold in (None, 1, 100_000):
        if threshold:
            feed.stop()
            feed = lab.feed(store, threshold=threshold)
        for reader in ("first", "third", "fourth", "a"):
            assert whole_feed(feed, reader, 4) == newest_first(range(15))
        assert whole_feed(feed, "second") == []


def test_a_follow_shows_old_posts_at_once(feed, users):
    reader, a, _ = users
    post(feed, a, 1, 2, 3)
    assert whole_feed(feed, reader) == []
    feed.Follow(user_id=reader, target_id=a)
    assert whole_feed(feed, reader) == ["3", "2", "1"]


def test_authors_see_their_own_posts_at_once(feed, users):
    reader, a, _ = users
    start_reading(feed, reader, a)
    for count in range(1, 30):
        post(feed, reader, count)
        assert whole_feed(feed, reader) == newest_first(range(1, count + 1))


@pytest.mark.parametrize("loss", ["deleted", "damaged"])
def test_a_lost_inbox_loses_nothing(stack, feed, users, loss):
    reader, a, b = users
    start_reading(feed, reader, a)
    post(feed, b, *range(12))
    post(feed, a, *range(12, 24))
    settle(feed)
    (inbox,) = stack.redis.keys(f"*inbox:{reader}")
    client = stack.redis.client
    client.delete(inbox) if loss == "deleted" else client.lset(inbox, 1, "junk")
    post(feed, a, 24)
    feed.Follow(user_id=reader, target_id=b)
    settle(feed)
    assert whole_feed(feed, reader, 7) == newest_first(range(25))


def test_a_first_read_that_races_a_publish_loses_no_post(stack):
    pairs = [(unique("reader"), unique("a")) for _ in range(1000)]
    follow_all(stack.feed, pairs)

    def race(pair):
        calls = [
            stack.feeds[0].start("Publish", author_id=pair[1], body=b"x"),
            stack.feeds[1].start("GetFeed", user_id=pair[0]),
        ]
        return [call.result() for call in calls]

    concurrently(race, pairs, threads=4)
    settle(stack.feed)
    assert concurrently(lambda pair: whole_feed(stack.feed, pair[0]), pairs) == [["x"]] * 1000


def test_a_request_id_publishes_once(stack, feed, users):
    _, a, b = users

    def publish(i):
        return stack.feeds[i % 2].Publish(author_id=a, body=b"try %d" % i, request_id="once")

    replies = concurrently(publish, range(10))
    assert all(reply == replies[0] for reply in replies)
    assert [item.post for item in feed.GetFeed(user_id=a).items] == [replies[0].post]
    assert feed.Publish(author_id=b, request_id="once").post.id != replies[0].post.id


def test_a_post_comes_back_whole(feed, users):
    _, a, _ = users
    body = bytes(range(256)) * 64
    made = feed.Publish(author_id=a, body=body).post
    assert (made.author_id, made.body) == (a, body)
    assert abs(ms_of(made.create_time) - time.time() * 1000) < 5000
    assert feed.GetFeed(user_id=a).items[0].post == made
    with refused(Code.INVALID_ARGUMENT, "body"):
        feed.Publish(author_id=a, body=body + b"!")


def test_follows_are_idempotent_and_counted(feed, users):
    reader, a, _ = users

    def counts(user):
        reply = feed.GetUser(user_id=user)
        return reply.follower_count, reply.following_count, reply.post_count, reply.delivery

    assert counts(a) == (0, 0, 0, PUSH)
    feed.Unfollow(user_id=reader, target_id=a)
    follow_all(feed, [(reader, a)] * 3)
    give_fans(feed, a, 2)
    post(feed, a, 1)
    assert (counts(reader), counts(a)) == ((0, 1, 0, PUSH), (3, 0, 1, PULL))
    for _ in range(2):
        feed.Unfollow(user_id=reader, target_id=a)
    assert (counts(reader), counts(a)) == ((0, 0, 0, PUSH), (2, 0, 1, PUSH))


def test_a_batch_of_follows_reports_each(feed, users):
    reader, a, _ = users
    follows = [{"user_id": reader, "target_id": target} for target in (a, reader, "", "x\0")]
    assert [result.code for result in feed.BatchFollow(follows=follows).results] == [0, 3, 3, 3]
    with refused(Code.INVALID_ARGUMENT, "follows"):
        feed.BatchFollow(follows=follows[:1] * 1001)


def test_a_user_follows_at_most_five_thousand(feed, users):
    reader, a, _ = users
    authors = [f"{a}-{n}" for n in range(5000)]
    follow_all(feed, [(reader, author) for author in authors])
    with refused(Code.RESOURCE_EXHAUSTED, "5000", "LIMIT_REACHED"):
        feed.Follow(user_id=reader, target_id=a)
    feed.Follow(user_id=reader, target_id=authors[0])
    for n in range(30):
        post(feed, authors[n * 100], n)
    assert whole_feed(feed, reader, 12) == newest_first(range(30))


def test_a_token_is_refused_for_another_reader(feed, users):
    reader, a, _ = users
    post(feed, a, 1, 2)
    token = feed.GetFeed(user_id=a, page_size=1).next_page_token
    with refused(Code.INVALID_ARGUMENT, "page_token", "INVALID_PAGE_TOKEN"):
        feed.GetFeed(user_id=reader, page_token=token)


def test_those_who_do_not_read_get_no_inbox(lab, store):
    feed = lab.feed(store, "--inactive-after", "1s")
    assert whole_feed(feed, "nobody") == [] and not store.keys("*nobody*")
    start_reading(feed, "reader", "a")
    assert store.keys("*inbox:reader")
    eventually(lambda: not store.keys("*inbox:reader"))
    post(feed, "a", *range(15))
    settle(feed)
    assert not store.keys("*inbox:*")
    assert whole_feed(feed, "reader") == newest_first(range(15))


def test_an_inbox_that_is_only_written_stays_small(stack, feed, users):
    reader, a, _ = users
    start_reading(feed, reader, a)
    post(feed, a, *range(200))
    for _ in range(4):
        feed.BatchPublish(posts=[{"author_id": a}] * 250)
    settle(feed)
    post(feed, a, *range(20))
    settle(feed)
    (inbox,) = stack.redis.keys(f"*inbox:{reader}")
    assert sum(map(len, stack.redis.client.lrange(inbox, 0, -1))) < 45 * 13


def test_a_page_shows_live_ranks(feed, board, users):
    reader, a, b = users
    board.build({"leader": 90, a: 10, reader: 50})
    board.submit(a, 70)
    post(feed, a, 1)
    post(feed, b, 2)
    start_reading(feed, reader, a, b)

    def ranked_page():
        page = feed.GetFeed(user_id=reader, board_id=board.id)
        return not page.ranks_unavailable and page

    page = eventually(ranked_page)
    assert not page.items[0].HasField("author_entry")
    assert rows([page.items[1].author_entry, page.viewer_entry]) == [(2, a, 70), (3, reader, 50)]
    assert (page.view.total, page.view.version) == (3, 1)
    page = feed.GetFeed(user_id=reader, board_id="no such board")
    assert (bodies(page), page.ranks_unavailable) == (["2", "1"], True)
    assert "no such board" in page.ranks_error
