"""Tokens, roles, TLS and mutual TLS."""

import os
import shutil
from contextlib import suppress
from types import SimpleNamespace

import grpc
import pytest
from certificates import Authority
from harness import (
    METHODS,
    Client,
    Code,
    Lab,
    command_line,
    eventually,
    failure_of,
    reason_of,
    refused,
)
from product import Board, post

TOKENS = {role: f"{role}-0123456789abcdef" for role in ("read", "write", "admin", "internal")}
NEEDS = {
    "write": "SubmitScore BatchSubmitScores UpdateGroup DeleteGroup AddRecent RemoveRecent "
    "ClearRecent Follow Unfollow Mute Unmute Block Unblock BatchFollow Publish BatchPublish "
    "EditPost DeletePost",
    "admin": "CreateBoard UpdateBoard DeleteBoard RemoveEntry HideMember UnhideMember EraseMember "
    "BuildSnapshot FinalizePeriod AmendFinal EraseUser",
    "read": "CountEntries ExportEntries PollFeed WatchFeed",
}
HAS = {
    "read": {"read"},
    "write": {"read", "write"},
    "admin": {"read", "write", "admin"},
    "internal": {"read", "internal"},
}


def role_needed(name):
    if METHODS[name].containing_service.name == "SourceService":
        return "internal"
    if name.startswith(("Get", "List")):
        return "read"
    [role] = [role for role, names in NEEDS.items() if name in names.split()]
    return role


def write_tokens(path, tokens=TOKENS):
    path.write_text("".join(f"{role} {token}\n" for role, token in tokens.items()))
    return path


def outcome(client, name):
    """Of an empty request."""
    try:
        next(client.stub(name, "unary_stream")(b"", timeout=30))
    except grpc.RpcError as error:
        if error.code() in (Code.UNAUTHENTICATED, Code.PERMISSION_DENIED):
            assert reason_of(error) == error.code().name
            return error.code()
        if error.code() == Code.UNAVAILABLE:
            return "no connection"
        assert error.code() != Code.UNIMPLEMENTED
    return "admitted"


def server_flags(issued):
    return ["--tls-cert", issued.cert, "--tls-key", issued.key]


@pytest.fixture(scope="module")
def guarded(tmp_path_factory):
    """With tokens, and mutual TLS."""
    directory = tmp_path_factory.mktemp("guarded")
    lab, authority = Lab(directory), Authority(directory)
    flags = [*server_flags(authority.issue("server")), "--tls-client-ca", authority.cert]
    flags += ["--tokens-file", write_tokens(directory / "tokens"), "--health-listen", "127.0.0.1:0"]
    try:
        store = lab.redis()
        ranking = lab.server("ranking", store, *flags)
        yield SimpleNamespace(
            caller=authority.issue("caller"),
            ranking=ranking,
            scheduler=lab.scheduler(store, ranking, *flags),
            feed=lab.feed(store, *flags, ranking=ranking),
        )
    finally:
        lab.close()


def client_of(guarded, server, token):
    return Client(getattr(guarded, server).address, tls=guarded.caller, token=token)


@pytest.mark.parametrize("name", [name for name in METHODS if name not in ("Check", "Watch")])
def test_every_method_admits_exactly_the_roles_that_it_should(guarded, name):
    service = METHODS[name].containing_service.name
    server = {"SnapshotService": "scheduler", "FeedService": "feed"}.get(service, "ranking")
    admin = TOKENS["admin"]
    for wrong in (None, "", "wrong-0123456789abcdef", admin[:-1], admin + "0", admin.upper()):
        assert outcome(client_of(guarded, server, wrong), name) == Code.UNAUTHENTICATED
    for role, token in TOKENS.items():
        expected = "admitted" if role_needed(name) in HAS[role] else Code.PERMISSION_DENIED
        assert outcome(client_of(guarded, server, token), name) == expected, role


def test_health_needs_no_token_and_reflection_does(guarded):
    stranger = client_of(guarded, "feed", None)
    assert stranger.Check().status == 1
    for version in ("v1", "v1alpha"):
        path = f"/grpc.reflection.{version}.ServerReflection/ServerReflectionInfo"
        with refused(Code.UNAUTHENTICATED):
            next(stranger.channel.stream_stream(path)(iter([b""])))


def test_the_probe_port_has_health_in_plaintext_and_nothing_else(guarded):
    probes = Client(guarded.ranking.listening["health"])
    assert probes.Check().status == probes.Check(service="rankfeed.v1.RankingService").status == 1
    with refused(Code.UNIMPLEMENTED):
        probes.ListBoards()


def test_the_services_call_each_other_and_the_command_line_calls_them(guarded):
    ranking, scheduler, feed = (
        client_of(guarded, server, TOKENS["admin"]) for server in ("ranking", "scheduler", "feed")
    )
    board = Board(ranking, scheduler)
    assert board.build({"a": 7}).total == 1
    post(feed, "a", 1)
    eventually(lambda: feed.GetFeed(user_id="a", board_id=board.id).viewer_entry.score == 7)

    flags = ["top", board.id, "--tls-ca", guarded.caller.ca, *server_flags(guarded.caller)]
    assert command_line(*flags, "--token", TOKENS["read"], ranking=ranking).returncode == 0
    assert "Bearer" in command_line(*flags, ranking=ranking).stderr
    assert "token alone" in command_line(*flags, "--token", "read x\n", ranking=ranking).stderr
    misnamed = command_line(*flags, "--token", TOKENS["read"], "--tls-name", "x", ranking=ranking)
    assert misnamed.returncode == 6
    for server in (guarded.ranking, guarded.scheduler, guarded.feed):
        assert "0123456789abcdef" not in server.log()


def test_mutual_tls_alone_keeps_out_strangers_and_keeps_callers_from_internal_methods(lab, store):
    authority = Authority(lab.directory)
    flags = [*server_flags(authority.issue("rankfeed-internal")), "--tls-client-ca", authority.cert]
    server = lab.server("ranking", store, *flags)
    caller = authority.issue("caller")
    forged = Authority(lab.directory, "forger").issue("forged")
    for tls in (
        None,
        SimpleNamespace(ca=authority.cert, cert=None, key=None),
        SimpleNamespace(ca=authority.cert, cert=forged.cert, key=forged.key),
    ):
        assert outcome(Client(server.address, tls=tls), "ListBoards") == "no connection"
    ranking = Client(server.address, tls=caller)
    assert outcome(ranking, "ListSources") == Code.PERMISSION_DENIED
    scheduler = Client(lab.scheduler(store, server, *flags).address, tls=caller)
    assert Board(ranking, scheduler).build({"a": 1}).total == 1


def test_tls_with_tokens_needs_no_certificate_of_its_callers(lab, store):
    authority = Authority(lab.directory)
    flags = [*server_flags(authority.issue("server")), "--tls-ca", authority.cert]
    flags += ["--tokens-file", write_tokens(lab.directory / "tokens")]
    ranking = lab.server("ranking", store, *flags)
    servers = ranking, lab.scheduler(store, ranking, *flags)
    tls = SimpleNamespace(ca=authority.cert, cert=None, key=None)
    board = Board(*(Client(s.address, tls=tls, token=TOKENS["admin"]) for s in servers))
    assert board.build({"a": 1}).total == 1
    assert outcome(Client(ranking.address, token=TOKENS["admin"]), "GetBoard") == "no connection"


def test_tokens_and_certificates_are_replaced_while_running(lab, store):
    live = SimpleNamespace(
        **{kind: lab.directory / f"live.{kind}" for kind in ("cert", "key", "ca")}
    )
    tokens = write_tokens(lab.directory / "tokens")

    def install(issued):
        for kind, path in vars(live).items():
            os.replace(shutil.copy(getattr(issued, kind), lab.directory / "next"), path)
        return issued

    old = install(Authority(lab.directory, "old").issue("first"))
    flags = [*server_flags(live), "--tls-client-ca", live.ca, "--tokens-file", tokens]
    ranking = lab.server("ranking", store, *flags, "--max-connection-age", "1s")
    scheduler = lab.scheduler(store, ranking, *flags)

    def ask(tls, token):
        return outcome(Client(ranking.address, tls=tls, token=token), "ListBoards")

    tokens.write_text("admin short\n")
    eventually(lambda: "keeping the old" in ranking.log())
    assert ask(old, TOKENS["read"]) == "admitted"

    new = install(Authority(lab.directory, "new").issue("second"))
    write_tokens(tokens, {role: token + "2" for role, token in TOKENS.items()})
    for server in (ranking, scheduler):
        eventually(lambda: "took up" in server.log())
    assert ask(old, TOKENS["read"] + "2") == "no connection"
    assert ask(new, TOKENS["read"]) == Code.UNAUTHENTICATED
    clients = [
        Client(s.address, tls=new, token=TOKENS["admin"] + "2") for s in (ranking, scheduler)
    ]
    board = Board(*clients)

    def builds():
        # The scheduler may be waiting to dial again, having met ranking's old certificate.
        with suppress(grpc.RpcError):
            return board.build({"a": 1}).total == 1

    eventually(builds, 5)


def test_a_service_that_calls_ranking_keeps_an_internal_token(lab, store):
    tokens = write_tokens(lab.directory / "tokens")
    feed = lab.feed(store, "--tokens-file", tokens)
    write_tokens(tokens, {"admin": TOKENS["admin"]})
    eventually(lambda: feed.metrics()["rankfeed_secrets_stale"] == 1)
    assert "no internal token" in feed.log()


def test_a_name_to_check_is_not_ignored_for_want_of_tls(lab, store):
    feed = lab.feed(store, "--tls-name", "ranking", ranking=lab.server("ranking", store))
    with refused(Code.UNAVAILABLE):
        feed.GetFollowingRanking(user_id="a", board_id="none")


def test_private_services_refuse_settings_that_they_would_not_keep(tmp_path):
    for flags in (["--tls"], ["--token", TOKENS["admin"]]):
        assert "private services" in command_line("up", "--data", tmp_path, *flags).stderr


def test_a_tokens_file_as_people_save_it_works(lab, store):
    path = lab.directory / "tokens"
    text = f"\ufeff# Ours\r\n\r\n  Read\t{TOKENS['read']}  # the shop \r\nadmin {TOKENS['admin']}"
    path.write_bytes(text.encode())
    server = lab.server("ranking", store, "--tokens-file", path)
    for role, expected in ("read", Code.PERMISSION_DENIED), ("admin", "admitted"):
        assert outcome(Client(server.address, token=TOKENS[role]), "CreateBoard") == expected


@pytest.mark.parametrize(
    "text, message",
    [
        (b"", "no token"),
        (b"secret0123456789abcdef", "line 1 must be a role"),
        (b"\nroot secret0123456789abcdef", "line 2 must be a role"),
        (b"read secret0123456789abcdef more", "line 1 must be a role"),
        (b"read secret", "16 to 512"),
        (b"read secret\xe9123456789abcdef", "16 to 512"),
        (b"read secret0123456789abcdef\nadmin secret0123456789abcdef", "line 2 repeats"),
        ("read secret0123456789abcdef".encode("utf-16"), "UTF-16"),
    ],
)
def test_a_bad_tokens_file_is_refused_and_not_repeated(tmp_path, text, message):
    (tmp_path / "tokens").write_bytes(text)
    output = failure_of("--tokens-file", tmp_path / "tokens")
    assert message in output and "secret0" not in output and " secret" not in output


def test_settings_that_would_not_protect_are_refused(tmp_path):
    authority = Authority(tmp_path)
    issued, other = authority.issue("server"), authority.issue("other")
    assert "--allow-anonymous" in failure_of(*server_flags(issued), "--listen", "0.0.0.0:0")
    assert "go together" in failure_of("--tls-cert", issued.cert)
    assert "needs --tls-cert" in failure_of("--tls-client-ca", authority.cert)
    assert "certificate's key" in failure_of("--tls-cert", issued.cert, "--tls-key", other.key)
    assert "not certificates" in failure_of(*server_flags(issued), "--tls-client-ca", other.key)
    assert "--tokens-file" in failure_of("--tokens-file", tmp_path / "missing")
