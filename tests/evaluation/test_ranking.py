import pytest

from nkt_hf import EvidenceRanker, PassageIndex
from nkt_hf.evaluation.ranking import RankingTask, study_ranking


@pytest.fixture
def ranker(berts):
    return EvidenceRanker.from_pretrained(berts.cross, encoder=None)


def test_the_study_measures_what_the_ranker_returns(ranker, starter):
    task = RankingTask.of(starter["validation"])
    assert len(task.pool) == len(set(starter["validation"]["evidence"]))
    study = study_ranking(task, {"ours": ranker}, None, exhaustive=len(task.claims))
    hits = ranker.rank_many(task.claims, PassageIndex.from_texts(task.pool, None), 1)
    assert [ranking[0] for ranking in study.rankings["ours, two stages"]] == [found[0].index for found in hits]
    scores = study.scores()
    first = {method: found["precision@1"] for method, found in scores["methods"].items()}
    assert first["random"] < 0.2 < 0.7 < first["BM25"]
    assert first["ours, exhaustive"] <= scores["exhaustive_at_most"]["ours"]


def test_a_model_that_scores_all_alike_gains_nothing_from_the_gold_texts_place(ranker, starter):
    ranker.model.classifier.weight.data.zero_()
    task = RankingTask.of(starter["validation"])
    assert study_ranking(task, {"ours": ranker}, None, 99).scores()["methods"]["ours, exhaustive"]["precision@1"] < 0.15
