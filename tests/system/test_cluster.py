"""Redis Cluster: spreading, resharding and failover."""

import itertools
import time

import pytest
from cluster import Cluster
from harness import Code, concurrently, eventually, refused
from product import Board, follow_all, listed, post, rows, settle, whole_feed
from proxy import Proxy
from traffic import Traffic


def start_all(lab, store, *flags):
    ranking = lab.server("ranking", store, *flags)
    return ranking, lab.scheduler(store, ranking, *flags), lab.feed(store, *flags, ranking=ranking)


def test_a_board_spreads_evenly_and_service_goes_on_while_its_slots_move(lab):
    cluster = Cluster(lab)
    servers = start_all(lab, cluster)
    for _ in range(5):
        before = cluster.keys("*")
        Board(servers[0], None).load({f"m{n}": n for n in range(300)})
        shares = [set(node.keys("*.[0-9][0-9]}0:")) - set(before) for node in cluster.primaries]
        assert all(4 <= len(share) <= 6 for share in shares)

    traffic = Traffic(*servers)
    with traffic.running():
        held = [
            (slot, n)
            for n, node in enumerate(cluster.primaries)
            for slot in {node.run("CLUSTER", "KEYSLOT", key) for key in node.keys("*")}
        ]
        for slot, n in held:
            source, target = cluster.primaries[n], cluster.primaries[n - 1]
            cluster.move_slot(slot, source, target, lambda: time.sleep(0.005))
    errors = [node.client.info("errorstats") for node in cluster.primaries]
    assert {"errorstat_ASK", "errorstat_MOVED", "errorstat_TRYAGAIN"} <= set().union(*errors)
    assert not any("new primary" in server.log() for server in servers)


def test_a_slot_that_stays_half_moved_fails_only_its_own_writes_and_says_so(lab):
    cluster = Cluster(lab)
    board = Board(lab.server("ranking", cluster, "--redis-timeout", "300ms"), None, "ADD", mode=1)
    board.load({f"m{n}": n for n in range(200)})
    [(source, [key])] = [(n, n.keys("*:order")) for n in cluster.primaries if n.keys("*:order")]

    def try_to_write():
        if source.keys("*.00}*"):
            with refused(Code.UNAVAILABLE, "moving", "STORAGE_UNAVAILABLE"):
                board.submit("m1", 1)

    target = next(node for node in cluster.primaries if node is not source)
    cluster.move_slot(source.run("CLUSTER", "KEYSLOT", key), source, target, try_to_write)
    assert board.submit("m1", 1).entry.score == 2


def test_a_replica_takes_over_from_a_primary_that_dies(lab):
    cluster = Cluster(lab, replicas=True)
    servers = start_all(lab, cluster)
    traffic = Traffic(*servers)
    with traffic.running():
        cluster.replicas[1].run("CLUSTER", "FAILOVER")
        eventually(lambda: all("new primary" in server.log() for server in servers))
    for node in cluster.nodes:
        node.run("CONFIG", "SET", "cluster-node-timeout", 1500)
    offset = cluster.primaries[0].client.info()["master_repl_offset"]
    eventually(lambda: cluster.replicas[0].client.info()["slave_repl_offset"] >= offset)
    cluster.primaries[0].kill()
    eventually(lambda: servers[0].metrics()["rankfeed_redis_up"] == 0)
    assert servers[0].is_serving()
    eventually(lambda: all(server.metrics()["rankfeed_redis_up"] == 1 for server in servers))
    eventually(cluster.is_whole)
    for server in servers:
        eventually(lambda: server.log().count("new primary") >= 2)
    traffic.check()
    assert traffic.boards[1].submit("late", 5).entry.score == 5


def fall_behind(cluster, number):
    """The replica gets all that has been written so far, and nothing more."""
    primary, replica = cluster.primaries[number], cluster.replicas[number]
    offset = primary.client.info()["master_repl_offset"]
    eventually(lambda: replica.client.info()["slave_repl_offset"] >= offset)
    replica.run("CONFIG", "SET", "masterauth", "wrong")
    primary.run("CLIENT", "KILL", "TYPE", "replica")


def fail_over(cluster, number, *servers):
    cluster.primaries[number].kill()
    cluster.replicas[number].run("CLUSTER", "FAILOVER", "TAKEOVER")
    cluster.primaries[number] = cluster.replicas[number]
    for server in servers:
        eventually(lambda: "new primary" in server.log() and server.metrics()["rankfeed_redis_up"])
    eventually(cluster.is_whole)


def holder_of(cluster, pattern):
    [number] = [n for n, node in enumerate(cluster.primaries) if node.keys(pattern)]
    return number


def disagreements(feed, users):
    """Between the feeds, the lists and the counts, whichever writes survived."""
    following = {u: set(listed(feed.ListFollowing, "user_ids", 100, user_id=u)) for u in users}
    posts = {u: listed(feed.ListUserPosts, "posts", 100, user_id=u) for u in users}
    for user in users:
        expected = [each.body.decode() for u in {user, *following[user]} for each in posts[u]]
        followers = sorted(other for other in users if user in following[other])
        if sorted(whole_feed(feed, user)) != sorted(expected):
            yield "feed", user
        if sorted(feed.ListFollowers(user_id=user).user_ids) != followers:
            yield "followers", user
        if feed.GetUser(user_id=user).follower_count != len(followers):
            yield "count", user


@pytest.mark.parametrize("lagging", range(3))
def test_the_services_agree_with_what_survives_a_failover_to_a_lagging_replica(lab, lagging):
    cluster = Cluster(lab, replicas=True)
    ranking, scheduler, feed = start_all(lab, cluster, "--failover-window", "1m")
    users = [f"user{n}" for n in range(18)]
    pairs = list(zip(users, users[1:]))
    board = Board(ranking, scheduler, "ADD")
    board.build({f"m{n}": n for n in range(300)})
    follow_all(feed, pairs)
    assert not any(disagreements(feed, users))

    fall_behind(cluster, lagging)
    board.build({f"m{n}": 1000 for n in range(300)})
    for user, target in pairs[::2]:
        feed.Unfollow(user_id=user, target_id=target)
    follow_all(feed, [*zip(users, users[2:]), *itertools.product(users[4:9], users[:4])])
    for user in users:
        post(feed, user, f"{user} before")
    settle(feed)
    fail_over(cluster, lagging, ranking, scheduler, feed)

    board.build()
    live = board.ranks(*(f"m{n}" for n in range(300))).entries
    assert rows(board.everything()) == rows(live)
    assert 100 < sum(entry.score >= 1000 for entry in live) < 270
    eventually(lambda: not any(disagreements(feed, users)))
    for user in users:
        post(feed, user, f"{user} after")
    settle(feed)
    assert not list(disagreements(feed, users))


@pytest.mark.parametrize("lagging", range(3))
def test_a_popular_authors_followers_are_right_again_after_a_failover(lab, lagging):
    """Pages spread over the nodes, and some follows come before the lost ones are seen to."""
    cluster = Cluster(lab, replicas=True)
    feed = lab.feed(cluster, "--failover-window", "1m", threshold=100_000)
    fans = [f"fan{n}" for n in range(2400)]
    follow_all(feed, [(fan, "star") for fan in fans[:2000]])
    fall_behind(cluster, lagging)
    follow_all(feed, [(fan, "star") for fan in fans[2000:2300]])
    for fan in fans[:2300:23]:
        feed.Unfollow(user_id=fan, target_id="star")
    for fan in fans[1:2300:46]:
        feed.EraseUser(user_id=fan)
    fail_over(cluster, lagging, feed)
    feed.BatchFollow(follows=[{"user_id": fan, "target_id": "star"} for fan in fans[2300:]])

    eventually(lambda: cluster.keys("*chores"))
    eventually(lambda: not cluster.keys("*chores"), seconds=60)
    counts = concurrently(lambda fan: feed.GetUser(user_id=fan).following_count, fans)
    following = sorted(fan for fan, count in zip(fans, counts) if count)
    assert sorted(listed(feed.ListFollowers, "user_ids", 97, user_id="star")) == following
    assert feed.GetUser(user_id="star").follower_count == len(following)


def test_a_delivery_that_was_under_way_at_a_failover_starts_again(lab):
    cluster = Cluster(lab, replicas=True)
    feed = lab.feed(cluster, "--failover-window", "1m", threshold=100_000)
    fans = [f"fan{n}" for n in range(1500)]
    follow_all(feed, [(fan, "star") for fan in fans])
    concurrently(lambda fan: whole_feed(feed, fan), fans[-30:])
    lagging = (holder_of(cluster, "*user:star") + 1) % 3
    fall_behind(cluster, lagging)
    proxy = Proxy(cluster)
    with proxy.holding(b"inbox:fan0\r\n"):
        doomed = lab.feed(proxy, threshold=100_000)
        post(doomed, "star", 1)
        proxy.wait_until_caught()
        with feed.frozen():
            doomed.kill()
            proxy.close()
            fail_over(cluster, lagging)
    eventually(lambda: "new primary" in feed.log() and feed.metrics()["rankfeed_redis_up"])
    eventually(lambda: all(whole_feed(feed, fan) == ["1"] for fan in fans[-30:]))


def test_an_amendment_that_was_lost_and_is_made_again_is_listed_again(lab):
    cluster = Cluster(lab, replicas=True)
    ranking, scheduler, _ = start_all(lab, cluster)
    while not cluster.keys("*}snapshot") or (
        holder_of(cluster, "*}snapshot") == holder_of(cluster, "*{boards}ids")
    ):
        cluster.client.flushall()
        board = Board(ranking, scheduler)
        board.build({"a": 1, "b": 2, "c": 3})
    board.finalize(force=True)
    lagging = holder_of(cluster, "*}snapshot")
    fall_behind(cluster, lagging)
    board.amend("a")
    fail_over(cluster, lagging, ranking, scheduler)
    amended = board.amend("b")
    assert [final.view.total for final in board.finals()] == [3, 2, 2]
    assert board.finals()[-1].checksum == amended.checksum
