"""Stand in for a shop's customers: `python customers.py N` holds N conversations of one message each."""

import os
import sys
from uuid import uuid4

from openai import OpenAI

QUESTIONS = ["Where is my parcel?", "How do I cancel my order?", "Can I change the delivery address?"]

client = OpenAI(base_url=f"{os.environ['SHOP_URL']}/v1", api_key=os.environ["SHOP_KEY"])
for number in range(int(sys.argv[1])):
    question = QUESTIONS[number % len(QUESTIONS)]
    completion = client.chat.completions.create(
        model="shop", user=uuid4().hex, messages=[{"role": "user", "content": question}]
    )
    print(question, completion.choices[0].message.content)
