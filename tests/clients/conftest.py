import pytest
from harness import Lab
from terminal import Terminal


@pytest.fixture
def run(tmp_path):
    lab = Lab(tmp_path)
    try:
        store = lab.redis()
        ranking = lab.server("ranking", store)
        yield Terminal(ranking, lab.scheduler(store, ranking), lab.feed(store, ranking=ranking))
    finally:
        lab.close()
