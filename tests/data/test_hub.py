from support.processes import python

PUSHES = """
import sys, nkt_hf
from nkt_hf.cli import main
model, out = sys.argv[1:]
train = ["train", "starter", "--model", model, "--out", out, "--max_steps", "1", "--push_to_hub", "--hub_model_id"]
def refused(push):
    try:
        push()
    except nkt_hf.NktError as error:
        return "is public" in str(error)
def trainer(repo, **settings):
    args = nkt_hf.WeightedTrainingArguments(out + "2", push_to_hub=True, hub_model_id=repo, **settings)
    return nkt_hf.WeightedTrainer(model, args)
verifier = nkt_hf.Verifier.from_pretrained(model)
assert main([*train, "someone/public", "--hub_private_repo=true"]) == 1
assert main(["datasets", "push", "starter", "--repo", "someone/public", "--private"]) == 1
assert refused(lambda: verifier.push_to_hub("someone/public", private=True))
assert refused(lambda: trainer("someone/public", hub_private_repo=True))
assert main([*train, "someone/new", "--hub_private_repo=true", "--hub_revision", "by-job"]) == 0
verifier.push_to_hub("someone/new", private=True, revision="by-verifier")
trainer("someone/new", hub_revision="by-trainer")
"""


def test_a_private_push_never_lands_in_a_public_repository_and_a_new_branch_is_made(hub, tiny_folder, tmp_path):
    hub.repos |= {"models/someone/public": {}, "datasets/someone/public": {}}
    log = python("-c", PUSHES, tiny_folder, tmp_path / "out", env=hub.env).stderr
    assert log.count("exists and is public") == 2
    assert hub.commits == ["models/someone/new"] * 2
    assert hub.branches == {"by-job", "by-verifier", "by-trainer"}
