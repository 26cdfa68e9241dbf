import secrets

from django.db import connection, models

from agents.models.agent import Agent
from agents.models.settings import AgentSettings
from harness import fast_sql
from harness.accounts.models import Credential, hashed_secret

KEY_PREFIX = "rk-"

# It runs for every API call, and the ORM would take ten times as long.
_STAMP = """
    SELECT agent.*, settings.*, (SELECT MAX(id) FROM agents_period WHERE agent_id = agent.id)
    FROM agents_apikey apikey
    JOIN agents_agent agent ON agent.id = apikey.agent_id
    LEFT JOIN agents_agentsettings settings ON settings.agent_id = agent.id
    WHERE apikey.hashed = %s AND apikey.revoked_at IS NULL
"""


class ApiKey(Credential):
    agent = models.ForeignKey(Agent, models.CASCADE, related_name="keys")

    @classmethod
    def issue(cls, agent: Agent, label: str = "") -> tuple["ApiKey", str]:
        """Return the row and the key itself, which is not stored."""
        key = KEY_PREFIX + secrets.token_urlsafe(32)
        return agent.keys.create(label=label[:100], ending=key[-4:], hashed=hashed_secret(key)), key

    @classmethod
    def find(cls, key: str) -> "ApiKey | None":
        found = fast_sql.first(cls, hashed=hashed_secret(key), revoked_at=None)
        if found is None:
            return None
        agent = fast_sql.first(Agent, id=found.agent_id, deleted_at=None)
        if agent is None:
            return None
        found.agent = agent
        settings = fast_sql.first(AgentSettings, agent_id=found.agent_id)
        if settings:
            found.agent.stored_settings = settings
        return found

    @staticmethod
    def stamp(key: str) -> object:
        """A value that changes whenever the key's agent, its settings or its traffic does. None if the key is refused."""
        with connection.cursor() as cursor:
            cursor.execute(_STAMP, [hashed_secret(key)])
            return cursor.fetchone()
