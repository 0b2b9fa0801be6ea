import pytest

from harness import Bot, Upstream


@pytest.fixture
def upstream(tmp_path):
    return Upstream(tmp_path / "upstream")


@pytest.fixture
def bot(tmp_path, upstream):
    made = Bot(tmp_path / "bot", upstream)
    yield made
    made.close()
