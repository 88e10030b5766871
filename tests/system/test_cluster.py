"""Redis Cluster: spreading, resharding and failover."""

import itertools
import time

import pytest
from cluster import Cluster
from harness import Code, eventually, refused
from product import Board, follow_all, listed, post, rows, settle, whole_feed
from traffic import Traffic

QUICK_FAILOVER = ("--cluster-node-timeout", "1500")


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
    cluster = Cluster(lab, *QUICK_FAILOVER, replicas=True)
    servers = start_all(lab, cluster)
    traffic = Traffic(*servers)
    with traffic.running():
        cluster.replicas[1].run("CLUSTER", "FAILOVER")
        eventually(lambda: all("new primary" in server.log() for server in servers))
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

    primary, replica = cluster.primaries[lagging], cluster.replicas[lagging]
    offset = primary.client.info()["master_repl_offset"]
    eventually(lambda: replica.client.info()["slave_repl_offset"] >= offset)
    replica.run("CONFIG", "SET", "masterauth", "wrong")
    primary.run("CLIENT", "KILL", "TYPE", "replica")
    board.build({f"m{n}": 1000 for n in range(300)})
    for user, target in pairs[::2]:
        feed.Unfollow(user_id=user, target_id=target)
    follow_all(feed, [*zip(users, users[2:]), *itertools.product(users[4:9], users[:4])])
    for user in users:
        post(feed, user, f"{user} before")
    settle(feed)
    primary.kill()
    replica.run("CLUSTER", "FAILOVER", "TAKEOVER")
    eventually(lambda: all("new primary" in s.log() for s in (ranking, scheduler, feed)))
    eventually(lambda: all(s.metrics()["rankfeed_redis_up"] for s in (ranking, scheduler, feed)))
    eventually(cluster.is_whole)

    board.build()
    live = board.ranks(*(f"m{n}" for n in range(300))).entries
    assert rows(board.everything()) == rows(live)
    assert 100 < sum(entry.score >= 1000 for entry in live) < 270
    eventually(lambda: not any(disagreements(feed, users)))
    for user in users:
        post(feed, user, f"{user} after")
    settle(feed)
    assert not list(disagreements(feed, users))
