import pytest

from testkit import site


@pytest.fixture(scope="package")
def trained(tmp_path_factory):
    folder = tmp_path_factory.mktemp("trained")
    site.train(folder, "spamassassin", 800)
    return folder


@pytest.fixture(scope="module", params=["untrained", "trained"])
def folder(request, tmp_path_factory):
    """Holds a site's state."""
    if request.param == "trained":
        return request.getfixturevalue("trained")
    return tmp_path_factory.mktemp("untrained")
