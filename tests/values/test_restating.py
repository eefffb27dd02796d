import pytest

from nkt_hf.values import restated


@pytest.mark.parametrize(
    ("claim", "evidence", "expected"),
    [
        ("Sales were $1.284 billion.", "Sales were $1,284 million.", "Sales were $1.284 billion."),
        ("It injured 14 people.", "It injured 14² people.", "It injured 14 people."),
        ("Take 1 g.", "Take at most 1,000 mg a day.", "Take at most 1 g a day."),
        ("Take 1-2 g.", "Take 1,000 to 2,000 mg.", "Take 1-2 g."),
        ("It was 25 °C.", "It was 77 °F.", "It was 25 °C."),
        ("It lasts 2 hours 30 minutes.", "It lasts 150 minutes.", "It lasts 2 hours 30 minutes."),
        ("We had two dozen eggs.", "We had 24 eggs.", "We had two dozen eggs."),
        ("It closes at 5 pm.", "Open 9:0-17:0.", "Open 9:0-5 pm."),
        ("It began on March 4, 2026.", "It began on 2026-03-04.", "It began on March 4, 2026."),
        ("It began on 4 March.", "It began on 2026-03-04.", "It began on 4 March 2026."),
        ("It began in March 2026.", "Start: 2026-03-04T10:00", "Start: March 4, 2026 at 10:00"),
        ("Turnout was about 49%.", "Turnout was 48.7%.", "Turnout was about 49%."),
        ("Turnout was 49%.", "Turnout was roughly 48.7%.", "Turnout was roughly 49%."),
        ("Nearly half of them voted.", "48% of them voted.", "nearly half of them voted."),
        ("Sales were over $1 billion.", "Sales were $1,284 million.", "Sales were $1.284 billion."),
        ("Revenue was $12 million.", "Revenue ($ million): 12.", "Revenue ($ million): $12 million."),
        ("It is 390 ft (120 m) deep.", "It is 120 metres deep.", "It is 120 m deep."),
    ],
)
def test_an_equal_value_is_written_in_the_claims_form(claim, evidence, expected):
    assert restated(claim, evidence) == expected


@pytest.mark.parametrize(
    ("claim", "evidence"),
    [
        ("It was 25 °F.", "It was 25 °C."),
        ("It costs $18.", "It costs €18."),
        ("It began on April 3.", "It began on 2026-03-04."),
        ("It began on 3 April 2026.", "It began on 03/04/2026."),
        ("It began on March 4.", "It began on 4 March 2026."),
        ("It began on March 4, 2026.", "See example.org/2026/03/04/news."),
        ("It ended at 5 pm.", "It ended at 17:00:45."),
        ("Turnout was more than 49%.", "Turnout was 48.7%."),
        ("Turnout was 49%.", "Turnout was more than 48.7%."),
        ("More than 500 guests came.", "512 guests came."),
        ("It is 5 km long.", "It is 5 long."),
        ("Take 1 g.", "Adults take 1 g, and never 1,000 mg twice."),
        ("She won the third prize.", "She won 3 prizes."),
        ("Bags weigh 5-10 kg.", "Bags weigh 5 or 10 kg."),
        ("They won 6 out of 8 games.", "They won 3 out of 4 games."),
        ("It has 500 rooms.", "It has 500+ rooms."),
        ("We had two dozen eggs.", "Bus 24 was late."),
        ("Turnout was 49%.", "Turnout was 61%. Prices rose 48.7%."),
        ("Turnout was 49%.", "Prices rose 48.7%."),
    ],
)
def test_other_values_are_left_as_they_are(claim, evidence):
    assert restated(claim, evidence) == evidence
