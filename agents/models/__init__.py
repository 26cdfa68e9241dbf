from agents.models.agent import Agent
from agents.models.audit import Audit, Probe
from agents.models.comment import Comment
from agents.models.conversation import Conversation, Reply, StoredResponse
from agents.models.decision import Decision
from agents.models.feedback import Feedback
from agents.models.key import ApiKey
from agents.models.live import Period, Trial
from agents.models.logs import LogImport
from agents.models.proposal import Proposal
from agents.models.reference import Reference
from agents.models.score import Judge, Score, Tally, Usage
from agents.models.settings import AgentSettings
from agents.models.slack import SlackMessage, SlackReaction
from agents.models.span import Erasure, Span, SpanGroup
from agents.models.spending import Spending
from agents.models.theme import Theme, ThemeMember
from agents.models.trace import Trace
from agents.models.vault import Secret
from agents.models.vector import Vector
from agents.models.version import Version

__all__ = [
    "Agent", "AgentSettings", "ApiKey", "Audit", "Probe", "Reference", "Spending", "Vector",
    "LogImport", "SlackReaction", "StoredResponse", "Theme", "ThemeMember",
    "Comment", "Erasure", "Span", "SpanGroup",
    "Conversation", "Decision", "Feedback", "Judge", "Period", "Proposal",
    "Reply", "Score", "Secret", "SlackMessage", "Tally", "Trace", "Trial", "Usage", "Version",
]  # fmt: skip
