"""Editing, deleting, importing and listing posts. The threshold is 3 and an inbox holds 10."""

import time

import pytest
from harness import Code, refused
from product import (
    at,
    bodies,
    give_fans,
    listed,
    ms_of,
    newest_first,
    post,
    settle,
    start_reading,
    whole_feed,
)


@pytest.fixture(params=[0, 3], ids=["pushed", "pulled"])
def author(request, feed, users):
    give_fans(feed, users[1], request.param)
    start_reading(feed, *users[:2])
    return users[1]


def own_posts(feed, user, page_size=7):
    return [p.body.decode() for p in listed(feed.ListUserPosts, "posts", page_size, user_id=user)]


def test_pages_stay_full_past_deleted_posts(feed, users, author):
    posts = [reply.post for reply in post(feed, author, *range(40))]
    for gone in (35, 12):
        assert feed.DeletePost(post_id=posts[gone].id).deleted
    settle(feed)
    first = feed.GetFeed(user_id=users[0], page_size=30)
    rest = feed.GetFeed(user_id=users[0], page_size=30, page_token=first.next_page_token)
    expected = newest_first(n for n in range(40) if n not in (35, 12))
    assert (bodies(first), bodies(rest), rest.next_page_token) == (expected[:30], expected[30:], "")
    assert own_posts(feed, author) == expected and feed.GetUser(user_id=author).post_count == 38


def test_no_token_leads_to_nothing_but_deleted_posts(feed, users, author):
    posts = [reply.post for reply in post(feed, author, *range(8))]
    settle(feed)
    for each in posts[:5]:
        feed.DeletePost(post_id=each.id)
    assert whole_feed(feed, users[0], 3) == ["7", "6", "5"]


def test_an_edit_or_a_deletion_shows_in_the_very_next_read_on_any_replica(stack, users, author):
    writer, other = stack.feeds
    made = post(writer, author, "first")[0].post
    settle(writer)
    for n in range(50):
        assert other.GetFeed(user_id=users[0]).items[0].post == made
        assert other.GetPosts(post_ids=[made.id]).posts[0] == made
        edited = writer.EditPost(post_id=made.id, body=b"\0edit %d" % n).post
        assert (edited.id, edited.create_time, edited.body) == (
            made.id,
            made.create_time,
            b"\0edit %d" % n,
        )
        assert abs(ms_of(edited.edit_time) - time.time() * 1000) < 5000
        made = edited
    assert other.ListUserPosts(user_id=author).posts[0] == made
    assert [writer.DeletePost(post_id=made.id).deleted for _ in range(2)] == [True, False]
    assert whole_feed(other, users[0]) == own_posts(other, author) == []
    assert other.GetPosts(post_ids=[made.id]).missing_post_ids == [made.id]
    with refused(Code.NOT_FOUND, "post_id", "POST_NOT_FOUND"):
        other.EditPost(post_id=made.id, body=b"back")


def test_ids_that_name_no_post(feed, users):
    made = post(feed, users[1], 1)[0].post
    others = ["nonsense", "0" * 26, "f" * 26, made.id.upper() + "0", made.id[:-1]]
    reply = feed.GetPosts(post_ids=[*others, made.id])
    assert (list(reply.posts), reply.missing_post_ids) == ([made], others)
    assert not any(feed.DeletePost(post_id=id).deleted for id in others)
    with refused(Code.INVALID_ARGUMENT, "post_ids"):
        feed.GetPosts(post_ids=[made.id] * 201)
    with refused(Code.INVALID_ARGUMENT, "body"):
        feed.EditPost(post_id=made.id, body=b"x" * 16385)


def test_a_repeat_does_not_bring_a_deleted_post_back(feed, users):
    request = {"author_id": users[1], "body": b"x", "request_id": "once"}
    made = feed.Publish(**request).post
    feed.DeletePost(post_id=made.id)
    again = feed.Publish(**request).post
    assert (again.id, again.body, own_posts(feed, users[1])) == (made.id, b"", [])


def test_imports_take_their_places_and_are_the_same_for_ever(stack, feed, users, author):
    post(feed, author, *range(100, 104))
    old = [
        {"author_id": author, "body": b"%d" % n, "create_time": at(1000 + n // 4)}
        | ({"request_id": f"old-{n}"} if n % 2 else {})
        for n in range(100)
    ]
    first = feed.BatchPublish(posts=old[48:] + old[:48]).results
    feed.DeletePost(post_id=first[0].post.id)
    assert not stack.redis.keys("*request:*old-*")
    again = feed.BatchPublish(posts=old[48:] + old[:48]).results
    assert [(each.post, each.repeated) for each in again] == [(each.post, True) for each in first]
    assert feed.Publish(**old[49] | {"body": b"other"}).post.body == b"49"
    settle(feed)
    expected = newest_first(n for n in range(104) if n != 48)
    assert whole_feed(feed, users[0], 9) == whole_feed(feed, author) == expected
    assert own_posts(feed, author) == expected and ms_of(first[1].post.create_time) == 1012


def test_bad_times_are_refused(feed, users):
    for ms in (0, -5, int(time.time() * 1000) + 60_000, 253402300799000):
        with refused(Code.INVALID_ARGUMENT, "create_time"):
            feed.Publish(author_id=users[1], create_time=at(ms))
    same = [{"author_id": users[1], "create_time": at(5), "body": b"%d" % n} for n in range(1001)]
    assert {result.code for result in feed.BatchPublish(posts=same[1:]).results} == {0}
    with refused(Code.RESOURCE_EXHAUSTED, "create_time"):
        feed.Publish(**same[0])


def test_a_batch_reports_each_post_and_keeps_an_authors_order(feed, users):
    _, a, b = users
    posts = [{"author_id": (a, b)[n % 2], "body": b"%d" % n} for n in range(300)]
    twice = {"author_id": a, "body": b"300", "request_id": "twice"}
    results = feed.BatchPublish(posts=[{"author_id": ""}, *posts, twice, twice]).results
    assert [result.code for result in results] == [3] + [0] * 302
    assert results[-1].post == results[-2].post and results[-1].repeated != results[-2].repeated
    assert "author_id" in results[0].message
    assert own_posts(feed, a, 200) == newest_first(range(0, 301, 2))
    assert own_posts(feed, b, 50) == newest_first(range(1, 300, 2))
    with refused(Code.INVALID_ARGUMENT, "posts"):
        feed.BatchPublish(posts=[twice] * 1001)
