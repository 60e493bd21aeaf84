"""What sentences say about time, with no library."""

from datetime import UTC, date, datetime

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from timespot import TimespotError
from timespot.search.english.dates import Period, period_between
from timespot.search.english.reading import Reading, read

NOW = datetime(2026, 12, 23, 15)  # a Wednesday


@pytest.mark.parametrize(
    ("sentence", "left", "order"),
    [
        ("Where did I last put the ketchup?", "Where did I put the ketchup", "last"),
        ("where did I put the keys last?", "where did I put the keys", "last"),
        ("where did I last see the first aid kit", "where did I see the first aid kit", "last"),
        ("when did the white car first appear", "when did the white car appear", "first"),
        ("where was the ketchup last seen?", "where was the ketchup seen", "last"),
        ("When was the last time I opened the fridge?", "I opened the fridge", "last"),
        ("the first time a car passes", "a car passes", "first"),
        ("when did I cut bread for the first time?", "when did I cut bread", "first"),
        ("what was the last thing I put in the cup", "I put in the cup", "last"),
        ("when did I most recently stir", "when did I stir", "last"),
        ("the most recent shot of the dog", "the dog", "last"),
    ],
)
def test_first_and_last(sentence, left, order):
    assert read(sentence, NOW) == Reading(left, order)


@pytest.mark.parametrize("sentence", ["How many times did I stir the cup?", "every time I stir the cup"])
def test_counting(sentence):
    reading = read(sentence, NOW)
    assert reading.all and reading.sentence.endswith("I stir the cup")


@pytest.mark.parametrize(
    "sentence",
    [
        "the last slice",
        "a first aid kit",
        "where is the red first aid kit?",
        "when did I eat the last slice of pizza?",
        "when did John give first aid",
        "how long did it last?",
        "who finished first?",
        "how many eggs did I crack?",
        "a woman looks after a child",
        "a dog runs after the ball",
        "a woman stands before a mirror",
        "a man peels potatoes before throwing them into a pot",
        "wave after wave",
        "before and after photos",
        "a street after dark",
        "a bottle of after-shave",
        "the gap between the sofa and the wall",
        "yesterday's newspaper",
        "a Sunday roast",
        "Casual Friday at the office",
        "what did I buy on Black Friday?",
        "when did she mention Tuesday?",
        "a cat lies in sun",
        "a flat on the 3rd floor",
        "a man reads USA Today",
        "the last night of the trip",
        "people march in the street",
        "a calendar showing 3 March",
        "a car made in 1969",
        'when did she say "I last saw him yesterday after lunch"?',
        "when did he say 'not before Monday'",
    ],
)
def test_words_that_only_look_like_time_are_left_alone(sentence):
    assert read(sentence, NOW) == Reading(sentence)


@pytest.mark.parametrize(
    ("sentence", "left", "anchors"),
    [
        ("after opening the coffee", "", {"after": "opening the coffee"}),
        ("What did I do after opening the coffee?", "", {"after": "opening the coffee"}),
        ("After opening the coffee what did I do next?", "", {"after": "opening the coffee"}),
        ("what happened right before I closed the jar?", "", {"before": "I closed the jar"}),
        ("Where was the knife before I picked it up?", "Where was the knife", {"before": "I picked the knife up"}),
        ("after I opened the tea, where did I put it?", "where did I put the tea", {"after": "I opened the tea"}),
        ("I poured the water, what did I do next?", "", {"after": "I poured the water"}),
        ("what did I do 5 seconds after pouring", "", {"after": "pouring"}),
        ("what did I pick up after the mayonnaise", "what did I pick up", {"after": "the mayonnaise"}),
        ("where did I run after leaving the house", "where did I run", {"after": "leaving the house"}),
        ("I pour after the cup and before the sugar", "I pour", {"after": "the cup", "before": "the sugar"}),
        (
            "what did I do between opening the jar and closing it",
            "",
            {"after": "opening the jar", "before": "closing the jar"},
        ),
        ('what did she say after "before we begin"?', "", {"after": '"before we begin"'}),
    ],
)
def test_anchors(sentence, left, anchors):
    reading = read(sentence, NOW)
    assert (reading.sentence, {side: each.sentence for side, each in reading.anchors.items()}) == (left, anchors)
    assert reading.is_question


def test_an_anchor_has_its_own_order_and_a_statement_may_be_a_caption():
    reading = read("where did I first put the spoon yesterday after I last opened the tea?", NOW)
    assert (reading.order, reading.anchors["after"].order, reading.period.since.day) == ("first", "last", 22)
    assert read("floods after heavy rain", NOW).caption == Reading("floods after heavy rain")


@pytest.mark.parametrize(
    ("phrase", "since", "until"),
    [
        ("yesterday", "2026-12-22", "2026-12-23"),
        ("in yesterday's footage", "2026-12-22", "2026-12-23"),
        ("the day before yesterday", "2026-12-21", "2026-12-22"),
        ("yesterday morning", "2026-12-22", "2026-12-22T12"),
        ("last night", "2026-12-22T18", "2026-12-23T06"),
        ("after 3pm yesterday", "2026-12-22T15", "2026-12-23"),
        ("today between 9:15 am and noon", "2026-12-23T09:15", "2026-12-23T12"),
        ("between 2 and 4 pm yesterday", "2026-12-22T14", "2026-12-22T16"),
        ("yesterday from 9 to 1 pm", "2026-12-22T09", "2026-12-22T13"),
        ("yesterday from 10pm to 2am", "2026-12-22T22", "2026-12-23T02"),
        ("last night at 12:10 am", "2026-12-22T23:40", "2026-12-23T00:40"),
        ("last night after 11pm", "2026-12-22T23", "2026-12-23T06"),
        ("over the weekend", "2026-12-19", "2026-12-21"),
        ("in the last few days", "2026-12-19T15", None),
        ("on Monday", "2026-12-21", "2026-12-22"),
        ("last Wednesday", "2026-12-16", "2026-12-17"),
        ("last week", "2026-12-14", "2026-12-21"),
        ("last weekend", "2026-12-19", "2026-12-21"),
        ("three days ago", "2026-12-20", "2026-12-21"),
        ("on Tuesday", "2026-12-22", "2026-12-23"),
        ("on Tue", "2026-12-22", "2026-12-23"),
        ("Tuesday night", "2026-12-22T18", "2026-12-23T06"),
        ("on Tuesday of last week", "2026-12-15", "2026-12-16"),
        ("last week on Thursday", "2026-12-17", "2026-12-18"),
        ("two Tuesdays ago", "2026-12-15", "2026-12-16"),
        ("on Tuesday the 15th", "2026-12-15", "2026-12-16"),
        ("on the 31st", "2026-10-31", "2026-11-01"),
        ("a week ago", "2026-12-13", "2026-12-20"),
        ("about a month back", "2026-11-08", "2026-12-09"),
        ("a week ago today", "2026-12-16", "2026-12-17"),
        ("a fortnight ago", "2026-12-02", "2026-12-17"),
        ("more than a week ago", None, "2026-12-16"),
        ("less than a week ago", "2026-12-16", None),
        ("a couple of days ago", "2026-12-20", "2026-12-22"),
        ("a few nights ago", "2026-12-19T18", "2026-12-22T06"),
        ("the other day", "2026-12-16", "2026-12-23"),
        ("fifteen days ago", "2026-12-08", "2026-12-09"),
        ("twenty-five minutes ago", "2026-12-23T14:05", "2026-12-23T15:05"),
        ("half an hour ago", "2026-12-23T14", "2026-12-23T15"),
        ("the night before last", "2026-12-21T18", "2026-12-22T06"),
        ("the week before last", "2026-12-07", "2026-12-14"),
        ("two weekends ago", "2026-12-12", "2026-12-14"),
        ("in the last 2 hours", "2026-12-23T13", None),
        ("on 3 March", "2026-03-03", "2026-03-04"),
        ("on 25 December", "2025-12-25", "2025-12-26"),
        ("on 29 February", "2024-02-29", "2024-03-01"),
        ("on March 3rd, 2025", "2025-03-03", "2025-03-04"),
        ("on the 3rd of March at 3 p.m.", "2026-03-03T14:30", "2026-03-03T15:30"),
        ("on 2026-03-04", "2026-03-04", "2026-03-05"),
        ("on 13/4/2026", "2026-04-13", "2026-04-14"),
        ("in May", "2026-05-01", "2026-06-01"),
        ("in 2024", "2024-01-01", "2025-01-01"),
        ("since Monday", "2026-12-21", None),
        ("after 3 March", "2026-03-04", None),
        ("before 3 March", None, "2026-03-03"),
        ("between 1 and 3 March", "2026-03-01", "2026-03-04"),
        ("from 28 December to 2 January", "2025-12-28", "2026-01-03"),
        ("from Friday to yesterday", "2026-12-18", "2026-12-23"),
        ("from yesterday to today", "2026-12-22", "2026-12-24"),
    ],
)
def test_dates(phrase, since, until):
    for sentence in (f"a white car {phrase}", f"{phrase}, a white car"):
        reading = read(sentence, NOW)
        assert (reading.sentence, reading.anchors, reading.not_understood) == ("a white car", {}, ())
        bounds = [bound and datetime.fromisoformat(bound) for bound in (since, until)]
        assert [reading.period.since, reading.period.until] == bounds


@pytest.mark.parametrize(
    ("sentence", "left"),
    [
        ("what did I do Tuesday?", ""),
        ("the cake I made on Tuesday", "the cake I made"),
        ("where did I leave this on Tuesday?", "where did I leave this"),
        ("the dog I saw on Tuesday running", "the dog I saw running"),
    ],
)
def test_a_weekday_is_read_wherever_it_stands(sentence, left):
    assert read(sentence, NOW) == Reading(left, period=Period(datetime(2026, 12, 22), datetime(2026, 12, 23)))


@pytest.mark.parametrize(
    ("sentence", "words"),
    [
        ("the second time I opened the jar", "second time"),
        ("a car on 3/4/2026", "on 3/4/2026"),
        ("a car on 31 February", "on 31 February"),
        ("cars yesterday or today", "yesterday or"),
        ("did I add mustard before or after the cheese", "before or after"),
        ("a car in the first 10 seconds", "first 10 seconds"),
        ("a car at 3pm", "at 3pm"),
        ("a car many years ago", "many years ago"),
    ],
)
def test_what_is_not_understood_is_named_and_kept(sentence, words):
    assert read(sentence, NOW) == Reading(sentence, not_understood=(words,))


def test_dates_as_arguments():
    day = Period(datetime(2026, 3, 1), datetime(2026, 3, 2))
    for typed in ("2026-03-01", " 2026/3/1 ", "20260301", "1 March", "on Sun, 1 Mar 2026", date(2026, 3, 1)):
        assert period_between(typed, typed, NOW) == day
    for typed in ("2026-03-01T09:05", "2026-03-01 9:05", "2026-03-01 9:05 am", datetime(2026, 3, 1, 9, 5)):
        assert period_between(None, typed, NOW).until == datetime(2026, 3, 1, 9, 5)
    assert period_between("2026-03-01T10:00:00+01:00", None, NOW).since == datetime(2026, 3, 1, 9, tzinfo=UTC)
    refusals = {
        "3/4/2026": "either the day or the month",
        "soon": "not a date",
        "2026-02-30": "no such date",
        "": "not a",
    }
    for typed, why in refusals.items():
        with pytest.raises(TimespotError, match=why):
            period_between(typed, None, NOW)
    with pytest.raises(TimespotError, match="Swap"):
        period_between("2026-03-02", "2026-03-01", NOW)


PIECES = (
    'what where did I do last first time after before between and from to on in since until at the it , " yesterday '
    "today tonight morning night this week weekend Monday March may 3 31st 0 99 999 2026 2026-13-45 1/2/2026 3pm 25:61 "
    "13pm noon days years ago a few half other fortnight nights Sat back how many times of a car İ ſ"
).split()


@settings(max_examples=1500)
@given(st.lists(st.sampled_from(PIECES), min_size=1, max_size=7).map(" ".join) | st.text(min_size=1))
def test_any_words_are_read_or_refused(words):
    reading = read(f"x {words}", NOW)
    assert "x" in reading.sentence
    try:
        assert period_between(words, None, NOW).since
    except TimespotError as error:
        assert "date" in str(error) or "day" in str(error)
