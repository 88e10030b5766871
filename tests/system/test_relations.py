"""Mutes, blocks, the lists of users, and erasing a user."""

import pytest
from dump import traces
from harness import Code, concurrently, eventually, refused
from product import (
    Board,
    follow_all,
    give_fans,
    listed,
    newest_first,
    post,
    rows,
    settle,
    start_reading,
    unique,
    whole_feed,
)


def users_in(feed, kind, user, page_size=1000):
    return listed(getattr(feed, f"List{kind}"), "user_ids", page_size, user_id=user)


def counts(feed, user):
    reply = feed.GetUser(user_id=user)
    return reply.follower_count, reply.following_count, reply.post_count


def test_a_page_is_found_behind_hundreds_of_muted_posts(feed, users):
    reader, a, b = users
    start_reading(feed, reader, a, b)
    post(feed, b, *range(5))
    feed.BatchPublish(posts=[{"author_id": a}] * 500)
    feed.Mute(user_id=reader, target_id=a)
    settle(feed)
    assert whole_feed(feed, reader, 20) == newest_first(range(5))


@pytest.mark.parametrize("fans", [0, 3])
def test_unmuting_shows_what_was_posted_meanwhile(stack, feed, users, fans):
    reader, a, _ = users
    give_fans(feed, a, fans)
    start_reading(feed, reader, a)
    post(feed, a, 1)
    for _ in range(2):
        feed.Mute(user_id=reader, target_id=a)
    post(feed, a, 2)
    settle(feed)
    assert whole_feed(stack.feeds[1], reader) == []
    assert users_in(feed, "Muted", reader) == users_in(feed, "Following", reader) == [a]
    feed.Unmute(user_id=reader, target_id=a)
    assert whole_feed(stack.feeds[1], reader) == ["2", "1"] and not users_in(feed, "Muted", reader)


def test_a_block_ends_follows_both_ways_and_refuses_new_ones(feed, users):
    _, a, b = users
    post(feed, a, "a")
    post(feed, b, "b")
    assert start_reading(feed, a, b) == start_reading(feed, b, a) == ["b", "a"]
    for _ in range(2):
        feed.Block(user_id=a, target_id=b)
    assert (users_in(feed, "Blocked", a), users_in(feed, "Blocked", b)) == ([b], [])
    for user, target in (a, b), (b, a):
        with refused(Code.FAILED_PRECONDITION, "blocks", "BLOCKED"):
            feed.Follow(user_id=user, target_id=target)
        assert counts(feed, user) == (0, 0, 1) and len(whole_feed(feed, user)) == 1
    feed.Unblock(user_id=a, target_id=b)
    assert whole_feed(feed, b) == ["b"] and start_reading(feed, b, a) == ["b", "a"]


@pytest.mark.parametrize("rival", ["Unfollow", "Block", "Blocked"])
def test_a_follow_that_races_its_end_leaves_both_sides_agreeing(stack, rival):
    feed = stack.feed

    def race(n):
        reader, a = unique("reader"), unique("a")
        pair = {"user_id": reader, "target_id": a}
        other = {"user_id": a, "target_id": reader} if rival == "Blocked" else pair
        post(feed, reader, "own")
        whole_feed(feed, reader)
        calls = [("Follow", pair), (rival.removesuffix("ed"), other)][:: n % 2 * 2 - 1]
        for call in [each.start(name, **f) for each, (name, f) in zip(stack.feeds, calls)]:
            assert call.code() in (Code.OK, Code.FAILED_PRECONDITION)
        follows = users_in(feed, "Following", reader) == [a]
        assert users_in(feed, "Followers", a) == [reader] * follows
        assert (counts(feed, reader), counts(feed, a)) == ((0, follows, 1), (follows, 0, 0))
        assert rival == "Unfollow" or not follows
        post(feed, a, "next")
        return reader, ["next"] * follows + ["own"]

    results = concurrently(race, range(1000 if rival == "Unfollow" else 500), threads=4)
    settle(feed)
    assert all(whole_feed(feed, reader) == expected for reader, expected in results)


def test_lists_are_paged_and_their_tokens_are_their_own(feed, users):
    reader, a, _ = users
    fans = give_fans(feed, a, 1300)
    for fan in fans[100:1100]:
        feed.Unfollow(user_id=fan, target_id=a)
    feed.Follow(user_id=fans[200], target_id=a)
    expected = [*fans[:100], *fans[1100:], fans[200]][::-1]
    assert users_in(feed, "Followers", a, 7) == users_in(feed, "Followers", a, 301) == expected
    assert counts(feed, a)[0] == 301
    follow_all(feed, [(reader, fan) for fan in fans[:250]])
    assert users_in(feed, "Following", reader, 0) == sorted(fans[:250])
    token = feed.ListFollowing(user_id=reader).next_page_token
    with refused(Code.INVALID_ARGUMENT, "page_token"):
        feed.ListMuted(user_id=reader, page_token=token)


def test_no_key_grows_with_an_authors_fame(lab, store):
    feed = lab.feed(store)
    follow_all(feed, [(f"fan{n}", "star") for n in range(52_000)])
    assert counts(feed, "star")[0] == 52_000
    keys = store.keys("*followers:*") + store.keys("*author:*") + store.keys("*tally:*")
    assert max(store.client.hlen(key) for key in keys) == 500
    assert len({key.partition(b"}")[0] for key in keys}) == 104

    post(feed, "star", "hello")
    assert whole_feed(feed, "fan51999") == ["hello"]
    feed.EraseUser(user_id="star")
    assert whole_feed(feed, "fan51999") == users_in(feed, "Following", "fan51999") == []
    post(feed, "star", "someone else")
    assert whole_feed(feed, "fan51998") == [] and counts(feed, "star") == (0, 0, 1)
    feed.Follow(user_id="fan51999", target_id="star")
    eventually(lambda: not store.keys("*chores*"), seconds=90)
    assert len(store.keys("*following:*")) == len(store.keys("*followers:*")) == 1
    assert whole_feed(feed, "fan51999") == ["someone else"] and not store.keys("*tally:*")


def test_an_erased_user_is_unseen_at_once_and_no_key_comes_back(lab, store):
    feed, other = lab.feed(store), lab.feed(store)
    who = "forget-me"
    for method, targets in ("Follow", "ab"), ("Mute", "bc"), ("Block", "d"):
        for target in targets:
            getattr(feed, method)(user_id=who, target_id=target)
            getattr(feed, method)(user_id=target, target_id=who)
    made = feed.Publish(author_id=who, body=b"secret", request_id="r").post
    feed.Publish(author_id=who, body=b"old secret", create_time={"seconds": 5})
    settle(feed)
    assert whole_feed(other, "a") == whole_feed(other, who) == ["secret", "old secret"]

    for _ in range(2):
        feed.EraseUser(user_id=who)
    assert other.GetPosts(post_ids=[made.id]).missing_post_ids
    for user in (who, *"abcd"):
        assert whole_feed(other, user) == [] and counts(other, user) == (0, 0, 0)
        for kind in ("Followers", "Following", "Muted", "Blocked"):
            assert users_in(other, kind, user) == []
    post(feed, "a", *range(100))
    settle(feed)
    assert all(key.endswith(b":done") for key in traces(store, who, "secret"))
    eventually(lambda: not traces(store, who, "secret") and not store.keys("*eras*"), seconds=2)
    assert feed.Publish(author_id=who, body=b"new", request_id="r").post.body == b"new"


def test_the_ranking_of_those_followed(stack, feed, either_board, users):
    reader, a, b = users
    board, (banned, unranked) = either_board(), (unique("banned"), unique("unranked"))
    board.build({"stranger": 90, a: 70, reader: 50, b: 10, banned: 99})
    board.hide(banned)
    board.submit(b, 95)
    follow_all(feed, [(reader, target) for target in (a, b, banned, unranked)])
    feed.Mute(user_id=reader, target_id=a)
    reply = feed.GetFollowingRanking(user_id=reader, board_id=board.id)
    assert rows(reply.entries) == [(1, b, 95), (3, a, 70), (4, reader, 50)]
    assert ([entry.group_rank for entry in reply.entries], reply.view.total) == ([1, 2, 3], 4)
    with refused(Code.NOT_FOUND, "nowhere", "BOARD_NOT_FOUND"):
        feed.GetFollowingRanking(user_id=reader, board_id="nowhere")


def test_the_ranking_of_those_followed_in_a_past_period(stack, feed, users):
    board = Board(stack.ranking, stack.scheduler, period="PERIOD_DAY", time_zone="UTC")
    board.submit(users[0], 5, event_time={"seconds": 100})
    request = {"user_id": users[0], "board_id": board.id}
    assert not feed.GetFollowingRanking(**request).entries
    assert rows(feed.GetFollowingRanking(**request, at={"seconds": 5}).entries) == [
        (1, users[0], 5)
    ]
