"""One DSPy optimizer on one task. `optimizers.py` runs this in an environment that has DSPy, and scores the replies."""

import json
import sys
from pathlib import Path

import dspy
import numpy as np
from dspy.adapters.base import Prompt
from dspy.lm15 import Message


class PlainTurns(dspy.ChatAdapter):
    """The task's messages in the form that Ratchet sends. A small model cannot follow DSPy's own field markers."""

    def format(self, signature, demos, inputs):
        if not is_the_task(signature):
            return super().format(signature, demos, inputs)
        messages = []
        for demo in demos:
            messages += [Message.user(demo["message"]), Message.assistant(demo["answer"])]
        return Prompt([*messages, Message.user(inputs["message"])], signature.instructions)

    def parse(self, signature, completion):
        if not is_the_task(signature):
            return super().parse(signature, completion)
        return {"answer": completion}


class ExamplesOnly(dspy.MIPROv2):
    """Keeps the prompt. The small model's own instructions are nonsense, and often cannot be parsed."""

    def _propose_instructions(self, program, *args, **options):
        return {0: [program.signature.instructions]}


def is_the_task(signature):
    return list(signature.output_fields) == ["answer"]


def embedder():
    import onnxruntime
    from huggingface_hub import hf_hub_download
    from tokenizers import Tokenizer

    name = "Xenova/all-MiniLM-L6-v2"
    tokenizer = Tokenizer.from_file(hf_hub_download(name, "tokenizer.json"))
    tokenizer.no_padding()
    session = onnxruntime.InferenceSession(hf_hub_download(name, "onnx/model.onnx"))

    def embed(text):
        ids = np.array([tokenizer.encode(text).ids])
        feed = {"input_ids": ids, "attention_mask": np.ones_like(ids), "token_type_ids": np.zeros_like(ids)}
        mean = session.run(None, feed)[0][0].mean(axis=0)
        return mean / np.linalg.norm(mean)

    return dspy.Embedder(lambda texts: np.array([embed(text) for text in texts]), caching=False)


def metric(example, prediction, trace=None):
    """The share of the fields that are right. While bootstrapping, only a wholly right reply will do."""
    if not example.answer.startswith("{"):
        return prediction.answer.strip(" \n.").lower() == example.answer.lower()
    wanted = json.loads(example.answer)
    try:
        given = dict(json.loads(prediction.answer))
    except (ValueError, TypeError):
        return 0
    share = sum(str(given.get(name)).lower() == str(value).lower() for name, value in wanted.items()) / len(
        wanted
    )
    if trace is None:
        return share
    return share == 1


def compiled(name, program, cases, search_calls):
    method, _, variant = name.partition("-")
    searches = variant == "searched"
    train = cases["train"]
    if method == "BootstrapFewShot":
        return dspy.BootstrapFewShot(metric=metric).compile(program, trainset=train)
    if method == "KNNFewShot":
        # Its default bootstraps each neighbour with a call of its own, and shows the model's answer for the true one.
        vectorizer = embedder()
        by_count = {
            k: dspy.KNNFewShot(k, train, vectorizer, max_bootstrapped_demos=0).compile(program)
            for k in (3, 5, 8)
        }
        if not searches:
            return by_count[3]
        score = dspy.Evaluate(devset=cases["validation"], metric=metric, num_threads=1)
        return max(by_count.values(), key=lambda candidate: score(candidate).score)
    # The first set is empty. Bootstrapping the others takes about as many calls as one evaluation.
    sets = search_calls // len(cases["validation"]) - 1
    mipro = ExamplesOnly(metric, auto=None, num_candidates=sets, max_labeled_demos=16, num_threads=1)
    # Enough trials to reach every set. One that repeats is answered from DSPy's cache, and costs no call.
    return mipro.compile(
        program, trainset=train, valset=cases["validation"], num_trials=5 * sets, minibatch=False
    )


def main(given):
    connection = {"api_base": given["url"], "api_key": "none", "model_type": "chat", "num_retries": 0}
    adapter = PlainTurns()
    max_tokens = given["max_tokens"]
    if given["own_format"]:
        adapter = dspy.ChatAdapter()
        max_tokens += 40  # For its markers.
    dspy.configure_cache(enable_disk_cache=False)
    lm = dspy.LM("openai/embedded", temperature=0, max_tokens=max_tokens, **connection)
    dspy.configure(lm=lm, adapter=adapter)
    cases = {"train": [], "validation": [], "holdout": []}
    for row in given["rows"]:
        cases[row["split"]].append(
            dspy.Example(message=row["input"], answer=row["expected"]).with_inputs("message")
        )
    program = dspy.Predict(dspy.Signature("message -> answer", given["prompt"]))
    program = compiled(given["method"], program, cases, given["calls"] - len(cases["holdout"]))
    replies = []
    for case in cases["holdout"]:
        try:
            replies.append(program(message=case.message).answer)
        except dspy.utils.exceptions.AdapterParseError:
            replies.append("")
    return replies


if __name__ == "__main__":
    path = Path(sys.argv[1])
    path.write_text(json.dumps(main(json.loads(path.read_text()))))
