"""Small log files, and reading them."""

import csv
import io
import json

from agents.logs.past_replies import PastReply
from agents.logs.readers import files

UUID = "3f2b8c1e-7a4d-4e9b-9c55-0d1e2f3a4b5c"
COMPLETION_ID = "chatcmpl-Zk81hQw0PbT4xLm29VdRaYc7uE"


def read(data, name="logs.jsonl", encoding="UTF-8"):
    if isinstance(data, str):
        data = data.encode()
    return list(files.read(io.BytesIO(data), name, encoding))


def jsonl(*records):
    return "".join(json.dumps(record) + "\n" for record in records)


def as_csv(*records, **options):
    text = io.StringIO()
    writer = csv.DictWriter(text, dict.fromkeys(name for record in records for name in record), **options)
    writer.writeheader()
    for record in records:
        writer.writerow(
            {name: json.dumps(v) if isinstance(v, dict | list) else v for name, v in record.items()}
        )
    return text.getvalue()


def replies(*records):
    found = read(jsonl(*records))
    assert all(isinstance(item, PastReply) for item in found), found
    return found


def only(*records):
    (past,) = replies(*records)
    return past


def outline(items):
    return [item.reply if isinstance(item, PastReply) else item.place for item in items]


def user(text):
    return {"role": "user", "content": text}


def assistant(text):
    return {"role": "assistant", "content": text}


def chat(*texts):
    return [(user, assistant)[position % 2](text) for position, text in enumerate(texts)]


def flat(reply="Hello", **more):
    return {"message": "Hi", "reply": reply} | more


def completion(message, id=COMPLETION_ID):
    usage = {"prompt_tokens": 12, "completion_tokens": 5}
    return {"id": id, "created": 1772619300, "model": "m", "choices": [{"message": message}], "usage": usage}


SYSTEM = {"role": "system", "content": "Be kind."}
CALL = {"id": "c1", "type": "function", "function": {"name": "find", "arguments": '{"order": 7}'}}
CALLING = {"role": "assistant", "content": None, "tool_calls": [CALL]}
RESULT = {"role": "tool", "tool_call_id": "c1", "content": "shipped"}
