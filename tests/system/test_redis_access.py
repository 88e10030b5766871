"""URLs, Sentinel, ACL users and TLS."""

import pytest
from certificates import Authority
from cluster import Cluster
from harness import ACL, LOGIN, ROOT, Code, eventually, failure_of, free_port, refused
from product import Board, post, whole_feed


@pytest.mark.parametrize(
    "url",
    [
        "redis://secret@127.0.0.1",
        "redis://:secret%zz@127.0.0.1",
        "redis://:secret@a,b",
        "redis://:secret@a:99999",
        "redis://:secret@a/x",
        "redis://:secret@a?db=1",
        "redis+cluster://:secret@a,b/1",
        "redis+cluster://:secret@a,",
        "redis+sentinel://:secret@a",
        "redis+ring://:secret@a",
    ],
)
def test_a_bad_url_is_refused_and_not_repeated(url):
    output = failure_of("--redis", url)
    assert "--redis must be" in output and "secret" not in output


def test_the_wrong_kind_of_url_is_named(lab):
    node = lab.redis("--cluster-enabled", "yes", "--cluster-port", str(free_port()))
    assert "use redis+cluster://" in failure_of("--redis", node.url)
    single = lab.redis()
    assert "cluster support disabled" in failure_of(
        "--redis", single.url.replace("redis:", "redis+cluster:")
    )
    assert "rediss" in failure_of("--redis", single.url, "--redis-tls-ca", "ca.crt")


def test_a_password_may_hold_any_character_and_the_suite_runs_on_the_documented_acl(lab):
    store = lab.redis("--requirepass", "a/b@c#d?e:f", "--bind", "127.0.0.1", "-::1")
    assert lab.server("ranking", f"redis://:a/b@c#d?e:f@localhost:{store.port}").is_serving()
    assert ACL in (ROOT / "docs/security.md").read_text()


def test_a_redis_that_repeats_the_password_does_not_get_it_logged(lab):
    store = lab.redis("--rename-command", "AUTH", "HIDDEN")
    output = failure_of("--redis", f"redis://:hunter2@127.0.0.1:{store.port}")
    assert "user and password" in output and "hunter2" not in output


def test_a_primary_that_becomes_a_replica_is_left_until_it_is_one_again(lab):
    store = lab.redis()
    board = Board(lab.server("ranking", store), None, "ADD")
    board.submit("a", 1)
    store.run("REPLICAOF", "127.0.0.1", free_port())
    with refused(Code.UNAVAILABLE, reason="STORAGE_UNAVAILABLE"):
        board.submit("a", 10)
    eventually(lambda: "is a replica" in board.ranking.log() and not board.ranking.is_serving())
    store.run("REPLICAOF", "NO", "ONE")
    eventually(board.ranking.is_serving)
    assert board.submit("a", 1).entry.score == 2


def start_sentinel(lab, primary, tls=None):
    return lab.redis(
        *("--sentinel", "--requirepass", "of sentinel"),
        configuration=f"sentinel monitor scores 127.0.0.1 {primary.port} 1\n"
        "sentinel down-after-milliseconds scores 1000\nsentinel failover-timeout scores 2000\n",
        tls=tls,
    )


@pytest.mark.parametrize("how", ["crash", "by hand"])
def test_sentinel_failover_is_followed(lab, how):
    primary = lab.redis()
    replica = lab.redis("--replicaof", "127.0.0.1", str(primary.port))
    eventually(lambda: replica.client.info()["master_link_status"] == "up")
    sentinel = start_sentinel(lab, primary)
    hosts = f"redis+sentinel://{LOGIN}@127.0.0.1:{free_port()},127.0.0.1:{sentinel.port}"
    password = {"RANKFEED_SENTINEL_PASSWORD": "of sentinel"}
    assert "no primary" in failure_of("--redis", f"{hosts}/other", **password)
    assert "NOAUTH" in failure_of("--redis", f"{hosts}/scores")
    board = Board(lab.server("ranking", f"{hosts}/scores/2", **password), None, "ADD")
    board.submit("a", 1)
    eventually(lambda: replica.client.info().get("db2") == primary.client.info()["db2"])

    sentinel.run("AUTH", "of sentinel")
    eventually(lambda: b"ok" in sum(sentinel.run("SENTINEL", "REPLICAS", "scores"), []))
    if how == "crash":
        primary.kill()
    else:
        sentinel.run("SENTINEL", "FAILOVER", "scores")
    eventually(lambda: "new primary" in board.ranking.log() and board.ranking.is_serving())
    scripts = replica.calls("evalsha")
    assert board.submit("a", 1).entry.score == 2 and replica.calls("evalsha") > scripts
    assert "of sentinel" not in board.ranking.log()


def tls_flags(authority):
    client = authority.issue("client")
    own = ["--redis-tls-cert", client.cert, "--redis-tls-key", client.key]
    return ["--redis-tls-ca", authority.cert, *own]


@pytest.mark.parametrize("kind", ["single", "cluster", "sentinel"])
def test_tls_carries_large_commands_and_replies(lab, tmp_path, kind):
    authority = Authority(tmp_path)
    tls, flags = authority.issue("redis"), tls_flags(authority)
    store = Cluster(lab, tls=tls) if kind == "cluster" else lab.redis(tls=tls)
    if kind == "sentinel":
        store = f"rediss+sentinel://{LOGIN}@localhost:{start_sentinel(lab, store, tls).port}/scores"
        flags += ["--sentinel-password", "of sentinel"]
    ranking, feed = lab.server("ranking", store, *flags), lab.feed(store, *flags)
    board = Board(ranking, lab.scheduler(store, ranking, *flags))
    board.build({f"{n:0128x}"[::-1]: n for n in range(20_000)})
    assert [entry.score for entry in board.everything()] == list(range(20_000))[::-1]
    posts = [{"author_id": f"a{n}", "body": b"x" * 16384} for n in range(250)]
    assert {result.code for result in feed.BatchPublish(posts=posts).results} == {0}
    post(feed, "a", 1)
    assert whole_feed(feed, "a") == ["1"]
    assert not any("warning" in server.log() for server in (ranking, feed, board.scheduler))


def test_tls_checks_the_authority_and_the_name(lab, tmp_path):
    authority = Authority(tmp_path)
    store = lab.redis(tls=authority.issue("redis", "DNS:redis.internal"))
    flags = ["--redis", store.url, *tls_flags(authority)]
    assert "IP address mismatch" in failure_of(*flags)
    by_name = store.url.replace("127.0.0.1", "localhost")
    assert "hostname mismatch" in failure_of(*flags, "--redis", by_name)
    flags += ["--redis-tls-name", "redis.internal"]
    stranger = Authority(tmp_path, "stranger").cert
    assert "not accepted" in failure_of(*flags, "--redis-tls-ca", stranger)
    assert "not accepted" in failure_of("--redis", store.url, "--redis-tls-name", "redis.internal")
    assert "No such file" in failure_of(*flags, "--redis-tls-ca", tmp_path / "missing")
    assert lab.server("ranking", store, *flags[2:]).is_serving()
