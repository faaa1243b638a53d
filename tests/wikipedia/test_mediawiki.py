import io
import logging
from datetime import date

import pytest
from PIL import Image

from tablet.errors import TabletError
from tablet.render import draw
from tablet.wikipedia import inline_images, wiki
from tests.wikipedia.mediawiki import MEDIAWIKI, results, running_wiki
from tests.wikipedia.samples import example, from_api, marked, reason, seed_table

pytestmark = pytest.mark.mediawiki


@pytest.fixture(scope="module")
def api(tmp_path_factory):
    if not MEDIAWIKI.is_dir():
        pytest.skip("MediaWiki is not installed; `make test-wiki` installs it")
    with running_wiki(tmp_path_factory.mktemp("wiki")) as address:
        yield address


def asking(title, winner, **more):
    return example(seed_table(results(winner), page_title=title, **more), at=[(1, 1)])


@pytest.mark.parametrize(
    ("title", "winner"),
    [
        ("Harbour race", "Then"),
        ("harbour_race", "Then"),
        ("Moved race", "Mover"),
        ("Moved twice", "Mover"),
        ("Reused race", "First owner"),
        ("Merged race", "Merged"),
        ("Old name", "Mover"),
        ("Late alias", "Then"),
        ("Q&A: Ærø + 100% race?", "Odd"),
    ],
)
def test_a_title_leads_where_it_led_on_the_crawl_date(api, title, winner):
    (record,) = from_api(api, asking(title, winner))
    assert record.table.image_source == "wikipedia"
    assert marked(record) == [(winner, 1, 1)]


@pytest.mark.parametrize("title", ["Deleted race", "Young race", "Never written", "Loop one", "Harbour race|x", "<>"])
def test_a_page_that_cannot_be_had_leaves_the_seeds_table(api, title):
    asked = asking(title, "Then")
    (record,) = from_api(api, asked)
    assert (reason(record), record.table.html) == ("page_not_found", asked.table.html)


def test_the_date_picks_the_revision_and_both_ids_find_it_again(api):
    (early,) = from_api(api, asking("Harbour race", "Early"), dates={"totto": date(2012, 1, 1)})
    (by_id,) = from_api(api, asking(None, "Then", wiki_page_id=early.table.wiki_page_id))
    (by_revision,) = from_api(api, asking(None, "Early", wiki_revision_id=early.table.wiki_revision_id))
    assert [reason(record) for record in (early, by_id, by_revision)] == [None] * 3
    assert by_id.table.wiki_revision_id > early.table.wiki_revision_id
    assert by_revision.table.wiki_page_id == early.table.wiki_page_id


def test_ids_that_lead_nowhere_fall_back_on_the_title(api):
    (record,) = from_api(api, asking("Harbour race", "Then", wiki_page_id=99999, wiki_revision_id=99999))
    assert reason(record) is None
    assert record.table.wiki_page_id < 99999


def test_a_seeds_second_date_is_tried(api):
    (record,) = from_api(api, asking("Harbour race", "Then", seed="tabfact"))
    assert reason(record) is None


def test_an_image_is_cached_and_drawn_and_a_rebuild_asks_nothing(api, monkeypatch):
    rows = [["Year", "Winner", "Time"], ["2001", "Flagg", "2:07"], ["2002", "Banner", "2:11"]]
    asked = example(seed_table(rows, page_title="Flag race"), at=[(1, 1)])
    (record,) = from_api(api, asked)
    monkeypatch.setattr("tablet.wikipedia.session.Session.get", lambda *_: pytest.fail("a request was sent"))
    assert from_api(api, asked, contact=None) == [record]

    (rendering,) = draw(inline_images(record.table.html))
    colours = Image.open(io.BytesIO(rendering.image)).convert("RGB").getcolors(2**24)
    assert {colour: count for count, colour in colours}.get((255, 0, 255), 0) >= 150
    assert not rendering.missing_images


def test_real_lag_replies_are_waited_out_and_never_cached(api, monkeypatch, caplog):
    asked = asking("Harbour race", "Then")
    with monkeypatch.context() as patch, caplog.at_level(logging.WARNING):
        patch.setattr("tablet.retrying.sleep", lambda _: None)
        patch.setitem(wiki._ALWAYS, "maxlag", "-2")
        with pytest.raises(TabletError, match="maxlag"):
            from_api(api, asked)
    assert "(maxlag); waiting" in caplog.text
    assert reason(from_api(api, asked)[0]) is None
