"""Answer in Slack, over Socket Mode. slack-bolt acknowledges each event before a listener runs."""

import logging
import os
import threading
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from html import escape, unescape
from typing import Any

from django.db import close_old_connections

from agents.live import conversations
from agents.models import Agent, Reply, SlackMessage
from harness.errors import RatchetError
from harness.secrets import scrub_error
from harness.text import trim

# Slack advises at most 4,000 characters to a message. Escaping may lengthen a piece, up to 40,000.
LONGEST_MESSAGE = 3500
RATINGS = {"+1": 1, "thumbsup": 1, "-1": 0, "thumbsdown": 0}
APOLOGY = "Sorry, I could not answer that. Please try again."

logger = logging.getLogger(__name__)


def start_if_configured(say: Callable[[str], None]) -> None:
    tokens = [os.environ.get(name, "").strip() for name in ("SLACK_BOT_TOKEN", "SLACK_APP_TOKEN")]

    def connect() -> None:
        try:
            start(*tokens)
            say("Connected to Slack.")
        except ImportError:
            say("Slack is off: run `pip install '.[slack]'` in Ratchet's folder.")
        except Exception as error:
            say(f"Slack is off. Check both tokens, then start again. {trim(scrub_error(str(error)), 300)}")

    if all(tokens):
        threading.Thread(target=connect, daemon=True).start()
    elif any(tokens):
        say("Slack is off: it needs both SLACK_BOT_TOKEN and SLACK_APP_TOKEN.")


def start(bot_token: str, app_token: str) -> Any:
    from slack_bolt import App
    from slack_bolt.adapter.socket_mode import SocketModeHandler
    from slack_sdk import WebClient
    from slack_sdk.http_retry.builtin_handlers import RateLimitErrorRetryHandler

    client = WebClient(bot_token, base_url=os.environ.get("SLACK_API_URL", WebClient.BASE_URL))
    client.retry_handlers.append(RateLimitErrorRetryHandler(max_retry_count=3))
    app = App(client=client, logger=logger, listener_executor=ThreadPoolExecutor(16))
    logger.setLevel(logging.ERROR)
    for name in ("app_mention", "message"):
        app.event(name)(on_message)
    for name in ("reaction_added", "reaction_removed"):
        app.event(name)(on_reaction)
    handler = SocketModeHandler(app, app_token)
    handler.connect()
    return handler


def _agent() -> Agent:
    name = os.environ.get("RATCHET_SLACK_AGENT")
    if name:
        return Agent.named(name)
    own = list(Agent.objects.filter(recorded="")[:2])
    if len(own) != 1:
        raise RatchetError("Set RATCHET_SLACK_AGENT to the name of the agent that answers in Slack.")
    return own[0]


def on_message(event: dict[str, Any], client: Any, context: dict[str, Any]) -> None:
    """Answer mentions, direct messages, and whatever follows in a thread that the agent has joined."""
    if not _is_new_from_a_person(event):
        return
    close_old_connections()
    agent = _agent()
    channel = event["channel"]
    thread = event.get("thread_ts") or event["ts"]
    key = f"slack:{channel}:{thread}"
    addressed = event["type"] == "app_mention" or event.get("channel_type") == "im"
    text = _text_without_mention(event, context)
    if not text:
        return
    if not addressed and not agent.conversations.filter(key=key).exists():
        return
    # One message can come as a mention, as a message, and again as a retry of either.
    _, is_new = SlackMessage.objects.get_or_create(key=f"{channel}:{event['ts']}", defaults={"agent": agent})
    if is_new:
        reply = _ask(agent, key, text)
        _post(client, channel, thread, agent, reply)


def _is_new_from_a_person(event: dict[str, Any]) -> bool:
    if event.get("bot_id") or event.get("edited"):
        return False
    return event.get("subtype") in (None, "thread_broadcast", "file_share")


def _text_without_mention(event: dict[str, Any], context: dict[str, Any]) -> str:
    mention = f"<@{context.get('bot_user_id')}>"
    return unescape(event.get("text", "").replace(mention, "")).strip()


def _ask(agent: Agent, key: str, text: str) -> Reply | None:
    try:
        return conversations.say(agent, key, text)
    except RatchetError as error:
        logger.error("No answer for Slack: %s", error)
        return None


def _post(client: Any, channel: str, thread: str, agent: Agent, reply: Reply | None) -> None:
    answer = APOLOGY
    if reply and reply.text.strip():
        answer = reply.text.strip()
    for start in range(0, len(answer), LONGEST_MESSAGE):
        # Escaped, so that a reply cannot mention everyone or disguise a link.
        piece = escape(answer[start : start + LONGEST_MESSAGE], quote=False)
        posted = client.chat_postMessage(
            channel=channel, thread_ts=thread, text=piece, unfurl_links=False, unfurl_media=False
        )
        key = f"{channel}:{posted['ts']}"
        SlackMessage.objects.get_or_create(key=key, defaults={"agent": agent, "reply": reply})


def on_reaction(event: dict[str, Any]) -> None:
    close_old_connections()
    item = event["item"]
    emoji, _, _skin_tone = event["reaction"].partition("::")
    rating = RATINGS.get(emoji)
    key = f"{item.get('channel')}:{item.get('ts')}"
    ours = SlackMessage.objects.filter(key=key).exclude(reply=None).first()
    if ours is None or ours.reply is None or rating is None:
        return
    who = f"slack:{event['user']}"
    if event["type"] == "reaction_added":
        ours.reply.give_feedback("rating", rating, who)
    else:
        ours.reply.feedback.filter(name="rating", who=who, value=rating).delete()
