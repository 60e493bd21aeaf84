import pytest

from support.serving import client_of


@pytest.fixture
def client(library):
    return client_of(library)
