"""Small model-written files in each source's published format."""

import io
import json
import tarfile
import unicodedata
import zipfile

import pyarrow as pa
import pyarrow.parquet as pq


def jsonl(records):
    return "".join(json.dumps(record) + "\n" for record in records)


def write(path, text):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_text(text, encoding="utf-8")


def write_zip(path, members):
    path.parent.mkdir(parents=True, exist_ok=True)
    with zipfile.ZipFile(path, "w") as archive:
        for name, text in members.items():
            archive.writestr(name, text)


def fever_claim(key, label, claim, *sets):
    evidence = [[[1, 2, page, line] for page, line in cited] for cited in sets] or [[[1, None, None, None]]]
    return {"id": key, "verifiable": "VERIFIABLE", "label": label, "claim": claim, "evidence": evidence}


def write_fever(folder):
    town = unicodedata.normalize("NFD", "Évry_-LRB-town-RRB-")
    lines = "0\tIt lies on a river -LRB- the Seine -RRB- .\tSeine\tSeine\n1\t\n3\tIt has a cathedral .\nstray link"
    pages = [{"id": "", "text": "", "lines": ""}, {"id": "Évry_-LRB-town-RRB-", "text": "", "lines": lines}]
    others = [
        {"id": f"Star_{n}", "text": "", "lines": f"0\tStar {n} is bright .\n1\tA probe saw it ."} for n in range(13)
    ]
    members = {"wiki-pages/wiki-001.jsonl": jsonl(pages), "wiki-pages/wiki-002.jsonl": jsonl(others)}
    write_zip(
        folder / "wiki-pages.zip", members | {"__MACOSX/wiki-pages/wiki-001.jsonl": "junk", "license.html": "<p>"}
    )
    train = [
        fever_claim(1, "SUPPORTS", "Évry is on a river.", [(town, 0)], [(town, 0), (town, 3)]),
        fever_claim(2, "NOT ENOUGH INFO", "The cathedral of Évry is round."),
        *(fever_claim(10 + n, "REFUTES", f"Star {n} is dim.", [(f"Star_{n}", 0)]) for n in range(12)),
    ]
    write(folder / "train.jsonl", jsonl(train))
    dev = [
        fever_claim(3, "SUPPORTS", "Star 12 shines.", [("Star_12", 0)]),
        fever_claim(4, "NOT ENOUGH INFO", "Évry is old."),
    ]
    write(folder / "shared_task_dev.jsonl", jsonl(dev))
    small = [
        {"original_id": 1, "claim": "A is b.", "label": "SUPPORTS", "evidence": [["A", 0, "A is b ."]]},
        {
            "original_id": 1,
            "claim": "A is b.",
            "label": "SUPPORTS",
            "evidence": [["A", 0, "A is b ."], ["B", 1, "B too ."]],
        },
        {"original_id": 2, "claim": "B is odd.", "label": "NOT ENOUGH INFO", "evidence": [["B", 2, ""]]},
    ]
    write(folder / "fever_gold_evidence/train.jsonl", jsonl(small))


def write_scifact(folder):
    corpus = [
        {"doc_id": n, "title": "T", "abstract": [f"Drug {n} was given. ", "Mice slept.\n", f"Pain fell by {n}%."]}
        for n in range(14)
    ]
    found = [{"sentences": [2], "label": "SUPPORT"}, {"sentences": [0], "label": "SUPPORT"}]
    train = [
        {"id": n, "claim": f"Drug {n} eases pain.", "evidence": {str(n): found}, "cited_doc_ids": [n]}
        for n in range(12)
    ]
    train.append({"id": 20, "claim": "The mice slept badly.", "evidence": {}, "cited_doc_ids": [12, 13]})
    dev = [
        {
            "id": 30,
            "claim": "Pain rose.",
            "evidence": {"13": [{"sentences": [2], "label": "CONTRADICT"}]},
            "cited_doc_ids": [13, 13],
        }
    ]
    folder.mkdir(parents=True)
    with tarfile.open(folder / "data.tar.gz", "w:gz") as archive:
        for name, records in {"corpus": corpus, "claims_train": train, "claims_dev": dev}.items():
            info = tarfile.TarInfo(f"data/{name}.jsonl")
            info.size = len(data := jsonl(records).encode())
            archive.addfile(info, io.BytesIO(data))


def write_pubhealth(folder):
    header = "claim_id\tclaim\tdate_published\texplanation\tfact_checkers\tmain_text\tsources\tlabel\tsubjects\n"
    rows = [
        f'{n}\t\u00a0Tea {n} heals.\tMay\t"It ""does"",\nsays {n}."\t \t{"x" * 140_000}\t \ttrue\tHealth\n'
        for n in range(12)
    ]
    odd = "20\tA\t \tE1\t \t \t \tmixture\t \n21\tshort row\n"
    odd += "22\tB\t \tE2\t \t \t \tunproven\t \n23\tC\t \tE3\t \t \t \tfalse\t \n"
    indexed = "0\t30\tD\t \tE4\t \t \t \tfalse\t \n"
    files = {"train": header + "".join(rows) + odd, "dev": header + indexed, "test": "\t" + header + indexed}
    write_zip(folder / "PUBHEALTH.zip", {f"PUBHEALTH/{name}.tsv": text for name, text in files.items()})


def write_grounding(root):
    page = {"claim": "Elm is tall.", "evidence": ["Trees", "Elm is a tree."], "label": "partially_supported"}
    write(root / "wice/claim/train.jsonl", jsonl([page | {"meta": {"id": "train0"}}]))
    edited = {"text_a": "A tree stands.", "text_b": ["Elm is tall."], "orig_label": 0}
    write(root / "factcg-cg2c/CG2C_doc.json", jsonl([edited]))
    marked = [{"annotations": {"nda-1": {"choice": "NotMentioned"}, "nda-2": {"choice": "Contradiction"}}}]
    labels = {"nda-1": {"hypothesis": "Copies are allowed."}, "nda-2": {"hypothesis": "It lasts."}}
    contracts = {"documents": [{"id": 4, "text": "It ends.", "annotation_sets": marked}], "labels": labels}
    write_zip(root / "contractnli/contract-nli.zip", {"contract-nli/train.json": json.dumps(contracts)})
    write(root / "healthver/healthver_test.csv", 'id,evidence,claim,label\n7,"Tea, hot, helps.",Tea helps,Supports\n')
    asked = [{"question": "Did it rain", "answers": [{"answer": "No", "boolean_explanation": "It was dry."}]}]
    verdicts = ("Refuted", "Conflicting Evidence/Cherrypicking", "Not Enough Evidence")
    claims = [{"claim": "It rained.", "label": label, "questions": asked, "justification": "X"} for label in verdicts]
    write(root / "averitec/train.json", json.dumps(claims))
    sources = [
        {"source_id": "1", "task_type": "QA", "source_info": {"question": "Why?", "passages": "Ice melts."}},
        {"source_id": "2", "task_type": "Data2txt", "source_info": {"name": "Lark"}},
    ]
    responses = [
        {"id": "0", "source_id": "1", "split": "test", "response": " Ice burns.", "labels": [{"start": 5, "end": 10}]},
        {"id": "1", "source_id": "2", "split": "test", "response": "It is Lark.", "labels": []},
        {"id": "2", "source_id": "2", "split": "train", "response": "It is.", "labels": []},
    ]
    write(root / "ragtruth/source_info.jsonl", jsonl(sources))
    write(root / "ragtruth/response.jsonl", jsonl(responses))
    (root / "llm_aggrefact/data").mkdir(parents=True)
    gated = {
        "dataset": ["Wice", "Lfqa"],
        "doc": ["Ice melts."] * 2,
        "claim": ["Ice burns.", "It melts."],
        "label": [0, 1],
    }
    pq.write_table(pa.table(gated), root / "llm_aggrefact/data/test-00000-of-00001.parquet")


def write_summaries(root):
    def summary(key, candidate, correction):
        judged = {"has_error": correction is not None, "feedback": {"summary": correction}}
        return {"doc_id": key, "article": "Ann won.", "candidate": candidate} | judged

    summaries = [
        summary(1, " Ann Lee lost in May.", "Ann won in May."),
        summary(2, "Ann won.", None),
        summary(3, "Bo won.", ""),
    ]
    for name in ("train.jsonl", "val.filtered.jsonl"):
        write(root / "defacto" / name, jsonl(summaries))
    for domain in ("ectsum", "news", "podcast", "qmsumm", "sales_call", "sales_email", "samsum", "scitldr"):
        edits = [
            {"doc": f"A {domain} text.", "summary": "It is short.", "label": 1, "split": "evaluation"},
            {"doc": f"Another {domain} text.", "summary": "It is long.", "label": 0, "split": "test"},
        ]
        write(root / f"summedits/summedits_{domain}.json", json.dumps(edits))


def write_answers(root):
    labels = ("supported", "partially", None, "not_supported")
    sentences = [{"text": f"Ice melts {number}.", "label": label} for number, label in enumerate(labels)]
    documents = [{"title": "Ice", "text": "It melts."}, {"title": "Sun", "text": "It is hot."}]
    answer = {"question_id": 5, "setting": "a", "docs": documents, "sentences": sentences}
    write(root / "aggrefact-parts/lfqa.derived.jsonl", jsonl([answer]))
    response = {"task": "QA", "source": "Ice melts.", "question": "Why?", "response": "\nIce burns. "}
    responses = [
        response | {"id": 1, "spans": [{"start": 5, "end": 12}], "tuning_source": False},
        response | {"id": 2, "spans": [], "tuning_source": True},
        response | {"id": 3, "spans": [], "tuning_source": False, "task": "Summary", "question": None},
    ]
    write(root / "ragtruth/train.derived.jsonl", jsonl(responses))
    replies = ('"Ice" melts.\tFully attributable', "Hello.\tGeneric", "I love ice.\tNot fully attributable")
    table = "model_name\tdata_source\tknowledge\tmessage\tresponse\tbegin_label\n"
    table += "".join(f"a\tb\tIce melts.\tHi.\t{reply}\n" for reply in replies)
    for name in ("wow/begin_dev_wow", "wow/begin_test_wow", "cmu-dog/begin_dev_cmu", "topicalchat/begin_dev_tc"):
        write(root / f"begin/{name}.tsv", table)


def write_tables(root):
    infobox = {"table_id": "T1", "table": {"title": ["Évry"], "Rivers": ["Seine", "Orge"]}}
    write(root / "infotabs/tables.derived.jsonl", jsonl([infobox]))
    claims = 'annotater_id\ttable_id\thypothesis\tlabel\nA\tT1\t"Évry" is dry.\tC\nA\tT1\tIt is old.\tN\n'
    write(root / "infotabs/infotabs_dev.tsv", claims)
    pairs = [{"supported": "elm is 9.5 m tall .", "refuted": "elm is 3 m tall."}]
    table = {"table_id": "1", "caption": "trees", "header": ["tree", "m"], "rows": [["elm | ulmus", "9.5"]]}
    write(root / "tabfact/train.pairs.derived.jsonl", jsonl([table | {"pairs": pairs}]))
    write(root / "tabfact/dev.pairs.derived.jsonl", jsonl([table | {"pairs": pairs, "caption": None}]))


def write_all(root):
    write_summaries(root)
    write_answers(root)
    write_tables(root)
    write_grounding(root)
    write_fever(root / "fever")
    write_scifact(root / "scifact")
    write_pubhealth(root / "pubhealth")

    labels = ["entailment", "contradiction"] * 6 + ["neutral", "-"]
    pairs = jsonl(
        {"sentence1": f"Premise {n}. ", "sentence2": f"Guess {n}.", "gold_label": label, "pairID": "1e"}
        for n, label in enumerate(labels)
    )
    parts = ("train", "dev_matched", "dev_mismatched")
    write_zip(root / "mnli/multinli_1.0.zip", {f"multinli_1.0/multinli_1.0_{part}.jsonl": pairs for part in parts})

    case = {
        "unique_id": "c_1",
        "case_id": "c",
        "label": "NOT ENOUGH INFO",
        "claim": "X sold 5 .",
        "evidence": "X -LRB- UK -RRB- sold .",
    }
    write_zip(root / "vitaminc/vitaminc.zip", {f"vitaminc/{part}.jsonl": jsonl([case]) for part in ("train", "dev")})

    passages = [{"id": "1", "title": "Elm", "text": "Elm is a tree."}, dict.fromkeys(("id", "title", "text"), "N/A")]
    claims = jsonl(
        {"id": n, "claim": "elm is a tree.", "label": "SUPPORTS", "positive_evidence": p}
        for n, p in enumerate(passages)
    )
    write_zip(root / "faviq/faviq_a_set_v1.2.zip", {"any/train.jsonl": claims, "any/dev.jsonl": claims})

    game = {
        "id": "g",
        "text": "Ice is hot.",
        "label": "REFUTES",
        "gold_evidence": [{"text": "Ice is cold."}, {"text": "It melts."}],
    }
    write(root / "foolmetwice/train.jsonl", jsonl([game | {"retrieved_evidence": [{"text": "Not gold."}]}]))
    write(
        root / "creak/dev.json",
        jsonl([{"ex_id": "dev_0", "sentence": "Cats bark.", "explanation": "No.", "label": "false"}]),
    )
    write(
        root / "creak/contrast_set.json",
        jsonl([{"ex_id": "n/a", "pair_id": 7, "sentence": s, "label": "true"} for s in "ab"]),
    )
    write(
        root / "fever_symmetric/symmetric_v0.2/fever_symmetric_test.jsonl",
        jsonl([{"id": "1", "claim": "A .", "evidence": "-LSB- B -RSB-", "label": "SUPPORTS"}]),
    )
    write(
        root / "pan/Sci-Fact-sentence/dev.json", jsonl([{"claim": "A.", "evidence": "B.", "label": "not enough info"}])
    )
    covid = [{"claim": f"Mask {n}", "label": "REFUTED", "evidence": [f"Trial {n // 2}.", "Ended."]} for n in range(830)]
    write(root / "covidfact/COVIDFACT_dataset.jsonl", jsonl(covid))
    sentences = [{"article": "Ice", "evidence": f"Fact {n}.", "evidence_label": "NOT_ENOUGH_INFO"} for n in range(5)]
    climate = [
        {
            "claim_id": str(n),
            "claim": f"Seas rise {n}",
            "claim_label": "DISPUTED" if n else "REFUTES",
            "evidences": sentences,
        }
        for n in range(5)
    ]
    write(root / "climate_fever/climate-fever.jsonl", jsonl(climate))
