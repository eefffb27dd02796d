"""Adapters for other frameworks. Each imports its framework only when it is called."""

from nkt_hf.integrations.deepeval import deepeval_metric
from nkt_hf.integrations.langchain import langchain_runnable
from nkt_hf.integrations.llamaindex import llamaindex_evaluator
from nkt_hf.integrations.promptfoo import promptfoo_assertion
from nkt_hf.integrations.ragas import ragas_metric
from nkt_hf.integrations.reward import GroundedReward

__all__ = [
    "GroundedReward",
    "deepeval_metric",
    "langchain_runnable",
    "llamaindex_evaluator",
    "promptfoo_assertion",
    "ragas_metric",
]
