import json
import threading
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
from django.utils.timezone import now

from harness.jobs.models import Job
from harness.webhook.models import Announcement, Webhook
from harness.webhook.sending import send_next
from tests.helpers import on_trial, propose


class Receiver(BaseHTTPRequestHandler):
    def do_POST(self):
        self.server.texts.append(json.loads(self.rfile.read(int(self.headers["Content-Length"])))["text"])
        self.send_response(self.server.status)
        self.end_headers()

    def log_message(self, *args):
        pass


@pytest.fixture
def hook(owner):
    with HTTPServer(("127.0.0.1", 0), Receiver) as server:
        server.texts, server.status = [], 200
        threading.Thread(target=server.serve_forever, args=[0.01], daemon=True).start()
        owner.post("/settings/webhook/", {"url": f"http://127.0.0.1:{server.server_port}/private-path"})
        assert server.texts.pop() and "private-path" not in owner.get("/settings/webhook/").text
        yield server
        server.shutdown()


def test_each_kind_of_news_is_announced_once(agent, hook):
    agent.make_current(on_trial(agent, "Be kind."), "promoted", "pipeline")
    on_trial(agent, "Be brief.")
    agent.trials.update(was_held=True)
    proposal = propose(agent, "Be careful.")
    Job.objects.create(title="Evaluate", state="failed", error="<!channel>", finished_at=now())
    for _ in range(6):
        send_next()
    failed, waiting, promoted, held = hook.texts
    assert "failed. &lt;!channel&gt;" in failed and "v2 was promoted" in promoted and "v3 is held" in held
    assert waiting.endswith(f"http://testserver/proposals/{proposal.pk}/")


def test_a_refused_message_is_shown_and_tried_again_later(agent, hook):
    propose(agent, "Be careful.")
    hook.status = 500
    send_next(), send_next()
    assert len(hook.texts) == 1 and "500" in Webhook.objects.get().last_error
    hook.status = 200
    Announcement.objects.update(due_at=now())
    send_next()
    assert len(hook.texts) == 2 and Announcement.objects.get().due_at is None
