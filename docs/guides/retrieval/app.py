"""A help desk that searches its articles, then answers from the best one."""

import json
import re
from pathlib import Path

from openai import APIConnectionError, InternalServerError, OpenAI, RateLimitError

ARTICLES = json.loads(Path(__file__).with_name("articles.json").read_text())
client = OpenAI()


def run(case):
    try:
        words = ask(case, case["prompts"]["search"], case["input"])
        title = search(words)
        reply = ask(case, case["prompt"], f"Article: {ARTICLES[title]}\n\nQuestion: {case['input']}")
    except (APIConnectionError, InternalServerError, RateLimitError) as error:
        return {"provider_error": str(error)}
    steps = [
        {"prompt": "search", "input": case["input"], "output": words},
        {"name": "find_article", "arguments": {"words": words}, "result": title},
    ]
    return {"reply": reply, "steps": steps}


def ask(case, prompt, message):
    messages = [{"role": "system", "content": prompt}, {"role": "user", "content": message}]
    answer = client.chat.completions.create(model=case["model"], messages=messages)
    return answer.choices[0].message.content


def search(words):
    wanted = set(re.findall(r"\w+", words.lower()))
    return max(ARTICLES, key=lambda title: len(wanted & set(title.split())))
