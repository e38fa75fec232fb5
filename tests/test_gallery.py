"""What the Gallery opens on."""

import pytest

from looking import eventually


@pytest.fixture(scope="module")
def cards(client):
    def ask(**link):
        view = client.get("/view", params={"tab": "gallery", **link}).json()["view"]
        assert "progress" not in view
        return view["cards"]

    return lambda **link: eventually(lambda: ask(**link))


@pytest.mark.slow
def test_it_opens_on_the_mistakes_unless_the_link_says_anything_else(cards):
    assert cards() == cards(mistakes="true")
    assert all(card["labels"] != card["reading"] for card in cards())
    for link in ({"page": 2}, {"label": 3}, {"sort": "worst"}, {"label": 3, "predicted": 3}):
        assert cards(**link) == cards(**link, mistakes="false") != cards(**link, mistakes="true")
