import os
from types import SimpleNamespace

import hypothesis
import pytest
from cluster import Cluster
from harness import BUILD, Lab
from product import Board, unique
from proxy import Proxy
from terminal import Terminal

ON_CLUSTER = bool(os.environ.get("TEST_CLUSTER"))

hypothesis.configuration.set_hypothesis_home_dir(str(BUILD / "hypothesis"))


@pytest.fixture(scope="session")
def stack(tmp_path_factory):
    """Shared by the tests that break nothing. Feeds have a threshold of 3 and an inbox of 10."""
    lab = Lab(tmp_path_factory.mktemp("stack"))
    try:
        store = Cluster(lab) if ON_CLUSTER else lab.redis()
        rankings = [lab.server("ranking", store) for _ in range(2)]
        feeds = [lab.feed(store, ranking=ranking) for ranking in rankings]
        yield SimpleNamespace(
            redis=store,
            rankings=rankings,
            ranking=rankings[0],
            scheduler=lab.scheduler(store, rankings[1]),
            feeds=feeds,
            feed=feeds[0],
        )
    finally:
        lab.close()


@pytest.fixture
def lab(tmp_path):
    lab = Lab(tmp_path)
    yield lab
    lab.close()


@pytest.fixture(scope="session")
def spare_cluster(tmp_path_factory):
    """Tests take turns with it, because a new one takes seconds to form."""
    lab = Lab(tmp_path_factory.mktemp("cluster"))
    try:
        yield Cluster(lab)
    finally:
        lab.close()


@pytest.fixture
def store(request, lab):
    if not ON_CLUSTER:
        return lab.redis()
    cluster = request.getfixturevalue("spare_cluster")
    cluster.reset()
    return cluster


@pytest.fixture
def proxy(store):
    proxy = Proxy(store)
    yield proxy
    proxy.close()


@pytest.fixture
def new_board(stack):
    return lambda *args, **fields: Board(stack.ranking, stack.scheduler, *args, **fields)


@pytest.fixture
def board(new_board):
    return new_board()


@pytest.fixture(params=["MODE_LIVE", "MODE_SNAPSHOT"])
def mode(request):
    return request.param


@pytest.fixture
def either_board(stack, mode):
    return lambda *args, **fields: Board(stack.ranking, stack.scheduler, *args, mode=mode, **fields)


@pytest.fixture
def own_board(lab, store):
    """On servers that the test may break, with a tiny cache."""
    ranking = lab.server("ranking", store, "--snapshot-cache-mb", 1)
    return Board(ranking, lab.scheduler(store, ranking), "ADD")


@pytest.fixture
def feed(stack):
    return stack.feed


@pytest.fixture
def users():
    """A reader and two authors, new to this test."""
    return unique("reader"), unique("a"), unique("b")


@pytest.fixture
def run(stack):
    return Terminal(stack.ranking, stack.scheduler, stack.feed)


@pytest.fixture
def own_run(lab, store):
    """With servers that have no other test's data."""
    ranking = lab.server("ranking", store)
    return Terminal(ranking, lab.scheduler(store, ranking), lab.feed(store, ranking=ranking))


@pytest.fixture
def saved(tmp_path):
    def saved(content, name="점수.csv"):
        (tmp_path / name).write_bytes(content if isinstance(content, bytes) else content.encode())
        return tmp_path / name

    return saved
