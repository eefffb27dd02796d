"""Texts in other languages: how they are detected, split and checked, and that the English default refuses them."""

from types import SimpleNamespace

import pytest

from nkt_hf import PassageIndex, Verifier
from nkt_hf.claims.statements import statements
from nkt_hf.documents.languages import language_of
from nkt_hf.documents.sentences import sentence_spans
from nkt_hf.errors import DataError, RowError
from nkt_hf.runs.tasks import ClaimTask, Models

MODEL = "MoritzLaurer/mDeBERTa-v3-base-mnli-xnli"
GERMAN = "Die neue Brücke wurde am 3. Mai eröffnet und ist 1.500 m lang."


@pytest.fixture
def verifier(by_words, tiny_folder):
    return Verifier.from_pretrained(tiny_folder)


@pytest.mark.parametrize(
    "text",
    [
        "Yes.",
        "Jyväskylä",
        "π = 3.14",
        "Ciudad de México",
        "Carlos Santana disbanded Santana in 1965.",
        "Winners include Universidad de Chile, Real Sociedad de Fútbol, Atlético de Madrid.",
        "1. José García\n2. Martín Pérez\n3. Andrés Gómez\n4. Raúl Jiménez",
        "Ingredients: penne, pesto, mozzarella, prosciutto, rucola",
        "Escherichia coli, Staphylococcus aureus, Pseudomonas aeruginosa",
        "Déjeuner des canotiers au bord de la rivière près de la forêt is a painting made in oils.",
        "Moscow is Москва in Russian.",
        "Her sign said „Wir haben heute wegen einer Feier leider geschlossen.“",
        "Her sign said:\n\n> Wir haben heute wegen einer Feier leider geschlossen.",
        "His motto is *qui ne risque rien ne gagne jamais rien*.",
        "Run:\n```python\nprecio_total = calcular_precio(lista_de_productos)  # suma todos los precios\n```",
        "a3f9c2e1 77b0 4c1d 9e55 0b2f6d8a1c44",
    ],
)
def test_english_is_not_taken_for_another_language(text):
    assert language_of(text) == "en"


@pytest.mark.parametrize(
    "sentences",
    [
        ["Das Werk öffnete am 3. Mai 2020.", "Es liegt im 2. Stock eines Hauses aus dem 19. Jahrhundert."],
        ["El Sr. Gil vive en EE. UU. desde el día 5.", "Trabaja en una fábrica."],
        ["M. Dupont habite à Lyon depuis deux ans.", "Il y fait 30 °C.", "Son fils est parti."],
        ["他说：“好。”", "价格是3.5元。"],
    ],
)
def test_sentences_are_split_by_their_language(sentences):
    text = " ".join(sentences)
    assert [text[start:end] for start, end in sentence_spans(text)] == sentences
    assert [one.claim for one in statements(text)] == sentences


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "# Visita\n\nMarta Gil dirige el museo. He visto sus salas. No, no se admiten perros. ¿Quiere saber más?",
            ["heading", "Marta Gil dirige el museo.", "He visto sus salas.", "No, no se admiten perros.", "question"],
        ),
        (
            "博物馆每周一闭馆而且不允许游客在展厅里拍照\n\n馆内设有：\n- 咖啡厅",
            ["博物馆每周一闭馆而且不允许游客在展厅里拍照", "lead_in", "馆内设有: 咖啡厅"],
        ),
    ],
)
def test_no_english_word_rule_skips_or_rewords_a_claim(text, expected):
    assert [one.claim or one.kind for one in statements(text)] == expected


def test_values_are_neither_guarded_nor_restated(verifier):
    # The stand-in model goes by words. The guard would read 1.500 m as 1.5 m, and find no such length.
    source = "Die neue Brücke ist 1 km und 500 m lang."
    assert verifier.check_text("Die neue Brücke ist 1.500 m lang.", source).label == "supports"
    for claim in ("Die neue Brücke ist 150 cm lang.", "The new bridge is 150 cm lang."):
        assert verifier.check_text(claim, GERMAN).sentences[0].evidence == GERMAN


def test_a_foreign_row_does_not_stop_a_table(verifier):
    verifier.english_only = True
    rows = [SimpleNamespace(row=(claim, "The bridge is long.", 3)) for claim in (GERMAN, "The bridge is long.")]
    refused, answered = ClaimTask(cites=False).answers(Models(verifier, "tiny", None, {}, str), rows)
    assert MODEL in refused and answered.probabilities


def test_the_english_default_names_the_model_to_use(verifier, tmp_path):
    verifier.english_only = True
    (tmp_path / "bridge.txt").write_text("The bridge is long.")
    with pytest.raises(DataError, match=MODEL):
        verifier.check_text(GERMAN, "The bridge is long.")
    with pytest.raises(RowError, match=f"Row 1: .*{MODEL}"):
        verifier.check(["The bridge is long.", GERMAN], tmp_path, encoder=None)
    with pytest.raises(RowError, match=f"Row 1: .*{MODEL}"):
        verifier.predict(["It is long.", "Sie ist lang."], ["The bridge is long.", GERMAN])
    [short] = verifier.check_text("Die Brücke ist lang.", GERMAN).sentences
    assert short.label == "not_enough_info" and MODEL in short.reason
    name = "Centre national de la recherche scientifique"
    assert verifier.check_text(name, f"She works for the {name}.").label == "supports"


@pytest.mark.parametrize(
    ("filler", "fact", "claim"),
    [
        ("第{}号仓库存放着大米和面粉。", "新码头于五月正式启用。", "码头是五月启用的。"),
        ("第{}倉庫には米と小麦粉が保管されている。", "新しい埠頭は五月に開業した。", "埠頭の開業は五月だった。"),
    ],
)
def test_passages_are_found_in_a_script_without_spaces(verifier, filler, fact, claim):
    sentences = [*map(filler.format, range(150)), fact, *map(filler.format, range(150, 300))]
    assert verifier.check_text(claim, "".join(sentences)).sentences[0].passages[0].text == fact
    [scores] = PassageIndex.from_texts(sentences, encoder=None).scores([claim])
    assert scores.bm25.argmax() == 150
