"""Answer in Slack, over Socket Mode. slack-bolt acknowledges each event before a listener runs."""

import logging
import os
import re
import threading
import time
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from html import escape, unescape
from typing import Any
from weakref import WeakValueDictionary

from django.db import close_old_connections, transaction

from agents.live import conversations, slack_text
from agents.models import Agent, Reply, SlackMessage, SlackReaction
from harness.errors import RatchetError
from harness.secrets import scrub_error
from harness.text import trim

# Slack advises at most 4,000 characters to a message. Escaping may lengthen a piece, and a block may have 12,000.
LONGEST_MESSAGE = 3500
RATINGS = {"+1": 1, "thumbsup": 1, "-1": 0, "thumbsdown": 0}
APOLOGY = "Sorry, I could not answer that. Please try again."
# Of a person, a group or a whole channel.
MENTION = re.compile("<@|<!(subteam|here|channel|everyone)")

logger = logging.getLogger(__name__)
_lock = threading.Lock()
_turns: WeakValueDictionary[str, threading.Lock] = WeakValueDictionary()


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
    """Answer mentions, direct messages, and what follows in a thread that the agent has joined."""
    text = _text_without_mention(event, context)
    if not _is_new_from_a_person(event) or not text:
        return
    close_old_connections()
    agent = _agent()
    channel = event["channel"]
    thread = event.get("thread_ts") or event["ts"]
    key = f"slack:{channel}:{thread}"
    has_joined = agent.conversations.filter(key=key).exists()
    if _is_direct(event):
        # All of it is one conversation, and an answer goes where its question was asked.
        thread = event.get("thread_ts")
        if not has_joined:
            key = f"slack:{channel}"
    elif not _mentions_us(event, context):
        is_for_someone_else = MENTION.search(event["text"])
        if is_for_someone_else or not has_joined:
            return
    # One message can come as a mention, as a message, and again as a retry of either.
    _, is_new = SlackMessage.objects.get_or_create(key=f"{channel}:{event['ts']}", defaults={"agent": agent})
    if is_new:
        with _turn_in(key):
            _post(client, channel, thread, agent, _ask(agent, key, text, event.get("user") or ""))


def _is_direct(event: dict[str, Any]) -> bool:
    """A mention does not say what kind of channel it is in, but the ids of direct ones start with D."""
    return event.get("channel_type") == "im" or str(event["channel"]).startswith("D")


def _mentions_us(event: dict[str, Any], context: dict[str, Any]) -> bool:
    return event["type"] == "app_mention" or f"<@{context.get('bot_user_id')}>" in event["text"]


def _turn_in(key: str) -> threading.Lock:
    """A line that is typed while the one before is being answered waits, so that its history is whole."""
    with _lock:
        return _turns.setdefault(key, threading.Lock())


def _is_new_from_a_person(event: dict[str, Any]) -> bool:
    if event.get("bot_id") or event.get("edited"):
        return False
    return event.get("subtype") in (None, "thread_broadcast", "file_share")


def _text_without_mention(event: dict[str, Any], context: dict[str, Any]) -> str:
    mention = f"<@{context.get('bot_user_id')}>"
    return unescape(event.get("text", "").replace(mention, "")).strip()


def _ask(agent: Agent, key: str, text: str, user: str) -> Reply | None:
    try:
        return conversations.say(agent, key, text, user=user)
    except RatchetError as error:
        logger.error("No answer for Slack: %s", error)
        return None


def _post(client: Any, channel: str, thread: str | None, agent: Agent, reply: Reply | None) -> None:
    answer = APOLOGY
    if reply and reply.text.strip():
        answer = reply.text.strip()
    for piece in slack_text.split(answer, LONGEST_MESSAGE):
        posted = _post_piece(client, channel, thread, piece)
        key = f"{channel}:{posted['ts']}"
        SlackMessage.objects.get_or_create(key=key, defaults={"agent": agent, "reply": reply})


def _post_piece(client: Any, channel: str, thread: str | None, piece: str) -> Any:
    from slack_sdk.errors import SlackApiError

    # Slack shows `text` in notifications, and would otherwise make its own from the block.
    text = slack_text.without_pings(escape(piece, quote=False))
    message = {
        "channel": channel,
        "thread_ts": thread,
        "text": text,
        "unfurl_links": False,
        "unfurl_media": False,
    }
    try:
        return client.chat_postMessage(
            blocks=[{"type": "markdown", "text": slack_text.without_pings(piece)}], **message
        )
    except SlackApiError as error:
        # Slack turns the Markdown into blocks, of which a message may have only 50.
        if "block" not in str(error.response.get("error")):
            raise
    return client.chat_postMessage(**message)


def on_reaction(event: dict[str, Any]) -> None:
    close_old_connections()
    item = event["item"]
    name, _, _skin_tone = event["reaction"].partition("::")
    key = f"{item.get('channel')}:{item.get('ts')}"
    ours = SlackMessage.objects.filter(key=key).exclude(reply=None).first()
    if ours and name in RATINGS:
        _note_reaction(ours, event, RATINGS[name])


@transaction.atomic
def _note_reaction(ours: SlackMessage, event: dict[str, Any], rating: float) -> None:
    """A person's rating of a reply is the newest of their reactions that still stands, on any of its messages."""
    reply = Reply.objects.select_for_update().get(pk=ours.reply_id or 0)
    who = f"slack:{event['user']}"
    state = {
        "stands": event["type"] == "reaction_added",
        "changed_at": float(event.get("event_ts") or time.time()),
    }
    reaction, _ = SlackReaction.objects.get_or_create(
        message=ours, who=who, emoji=event["reaction"][:100], defaults=state | {"rating": rating}
    )
    SlackReaction.objects.filter(pk=reaction.pk, changed_at__lte=state["changed_at"]).update(**state)
    standing = SlackReaction.objects.filter(message__reply=reply, who=who, stands=True)
    newest = standing.order_by("changed_at").last()
    if newest:
        reply.give_feedback("rating", newest.rating, who)
    else:
        reply.feedback.filter(name="rating", who=who, value=rating).delete()
