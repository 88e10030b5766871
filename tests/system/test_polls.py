"""PollFeed and WatchFeed. The threshold is 3 and an inbox holds 10."""

import time

import pytest
from harness import Client, Code, eventually, refused
from product import at, bodies, follow_all, give_fans, post, settle, start_reading


class Poller:
    def __init__(self, feed, user):
        self.feed, self.user = feed, user
        self.token = feed.GetFeed(user_id=user, page_size=3).newer_token

    def poll(self, page_size=0):
        page = self.feed.PollFeed(user_id=self.user, newer_token=self.token, page_size=page_size)
        self.token = page.newer_token
        return bodies(page), page.more


def texts(numbers):
    return [str(number) for number in numbers]


def take(stream, count):
    found = []
    while len(found) < count:
        found += bodies(next(stream))
    return found


@pytest.mark.parametrize("fans", [0, 3], ids=["pushed", "pulled"])
def test_a_poll_goes_on_from_its_token_oldest_first(feed, users, fans):
    reader, a, _ = users
    give_fans(feed, a, fans)
    start_reading(feed, reader, a)
    post(feed, a, *range(1, 11))
    settle(feed)
    poller = Poller(feed, reader)
    assert poller.poll() == ([], False)
    post(feed, a, *range(11, 51))
    settle(feed)
    for first in range(11, 51, 5):
        assert poller.poll(5) == (texts(range(first, first + 5)), first < 46)
    assert poller.poll() == ([], False)


def test_a_token_does_not_repeat_or_skip_once_time_has_passed(feed, users):
    reader, a, b = users
    give_fans(feed, b)
    start_reading(feed, reader, a, b)
    post(feed, a, *range(30))
    settle(feed)
    poller = Poller(feed, reader)
    for n in range(30, 130):
        post(feed, (a, b)[n % 2], n)
    settle(feed)
    assert poller.poll(7) == (texts(range(30, 37)), True)
    time.sleep(3)
    assert poller.poll(50) == (texts(range(37, 87)), True)
    assert poller.poll(50) == (texts(range(87, 130)), False)
    assert poller.poll() == ([], False) and len(poller.token) < 40


def test_a_post_that_is_delivered_after_a_newer_one_still_comes(lab, store, proxy):
    feed, slow = lab.feed(store), lab.feed(proxy)
    start_reading(feed, "reader", "a", "b")
    poller = Poller(feed, "reader")
    with proxy.holding(b"\r\nRPUSHX\r\n"):
        post(slow, "a", 1)
        proxy.wait_until_caught()
        post(feed, "b", 2)
        assert eventually(lambda: poller.poll()[0]) == ["2"]
        time.sleep(2.3)
        assert poller.poll() == ([], False)
    settle(feed)
    assert poller.poll() == (["1"], False)
    assert poller.poll() == ([], False)


def test_polls_leave_out_imports_and_what_the_feed_does(feed, users):
    reader, a, b = users
    start_reading(feed, reader, a, b)
    poller = Poller(feed, reader)
    feed.Publish(author_id=a, body=b"import", create_time=at(int(time.time() * 1000)))
    for reply in post(feed, a, *range(30)):
        feed.DeletePost(post_id=reply.post.id)
    post(feed, b, "muted")
    feed.Mute(user_id=reader, target_id=b)
    post(feed, reader, "own")
    settle(feed)
    assert poller.poll(2) == (["own"], False)


def test_posts_that_leave_the_feed_make_no_others_repeat(feed, users):
    reader, a, b = users
    give_fans(feed, a)
    start_reading(feed, reader, a, b)
    posts = [post(feed, (a, b)[n % 2], n)[0].post for n in range(40)]
    settle(feed)
    poller = Poller(feed, reader)
    feed.Unfollow(user_id=reader, target_id=b)
    feed.DeletePost(post_id=posts[2].id)
    assert poller.poll() == ([], False)


def test_tokens(feed, users):
    reader, a, _ = users
    post(feed, reader, 1, 2)
    first = feed.GetFeed(user_id=reader, page_size=1)
    from_now = feed.PollFeed(user_id=reader)
    post(feed, reader, 3)
    second = feed.GetFeed(user_id=reader, page_token=first.next_page_token)
    assert not from_now.items
    for token in (from_now.newer_token, second.newer_token):
        assert bodies(feed.PollFeed(user_id=reader, newer_token=token)) == ["3"]
    for user, token in (a, first.newer_token), (reader, first.next_page_token), (reader, "x"):
        with refused(Code.INVALID_ARGUMENT, "newer_token", "INVALID_PAGE_TOKEN"):
            feed.PollFeed(user_id=user, newer_token=token)
        with refused(Code.INVALID_ARGUMENT, "newer_token"):
            next(feed.stream("WatchFeed", user_id=user, newer_token=token))


def test_a_watch_gets_posts_from_another_replica_and_resumes(stack, users):
    writer, feed = stack.feeds
    reader, a, star = users
    give_fans(writer, star)
    stream = feed.stream("WatchFeed", user_id=reader, timeout=30)
    assert not next(stream).items
    for n, author in enumerate((reader, a, star)):
        if author != reader:
            writer.Follow(user_id=reader, target_id=author)
        post(writer, author, n)
        assert take(stream, 1) == [str(n)]
    writer.Mute(user_id=reader, target_id=a)
    post(writer, star, 3)
    assert take(stream, 1) == ["3"]
    writer.Unmute(user_id=reader, target_id=a)
    post(writer, a, "last")
    while "last" not in bodies(message := next(stream)):
        pass
    stream.cancel()

    post(writer, star, *range(45))
    stream = writer.stream("WatchFeed", user_id=reader, newer_token=message.newer_token, timeout=30)
    assert take(stream, 45) == texts(range(45))
    stream.cancel()


def test_thousands_of_watchers_rest_and_all_get_a_famous_post(lab, store):
    feed = lab.feed(store)
    readers = [f"reader{n}" for n in range(4500)]
    follow_all(feed, [(reader, "star") for reader in readers])
    streams = []
    for reader in readers:
        streams.append(feed.stream("WatchFeed", user_id=reader))
        next(streams[-1])
    time.sleep(0.5)
    reads = store.calls("lrange")
    post(feed, "stranger", "unheard")
    time.sleep(0.5)
    assert store.calls("lrange") == reads
    post(feed, "star", "hello")
    assert all(bodies(next(stream)) == ["hello"] for stream in streams)
    for stream in streams[::2]:
        stream.cancel()
    feed.stop()
    with refused(Code.UNAVAILABLE):
        next(streams[1])


def test_a_watcher_that_does_not_read_holds_up_nobody_and_misses_nothing(lab, store):
    feed = lab.feed(store, "--post-cache-mb=0", threshold=1)
    follow_all(feed, [("slow", "a"), ("quick", "a")])
    slow = Client(feed.address, ("grpc.http2.bdp_probe", 0)).stream("WatchFeed", user_id="slow")
    quick = feed.stream("WatchFeed", user_id="quick")
    next(slow), next(quick)
    fetched = store.client.info()["total_net_output_bytes"]
    posts = [b"%016384d" % n for n in range(1000)]
    for first in range(0, 1000, 100):
        feed.BatchPublish(posts=[{"author_id": "a", "body": b} for b in posts[first : first + 100]])
        assert len(take(quick, 100)) == 100
    # It has read the posts for one of them, and has not kept them for the other.
    assert store.client.info()["total_net_output_bytes"] - fetched < 1.3 * 16384 * 1000
    assert take(slow, 1000) == [body.decode() for body in posts]
