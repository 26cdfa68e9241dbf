import os
from functools import cached_property
from typing import Any

from django.db import IntegrityError, models, transaction
from django.dispatch import Signal
from django.urls import reverse
from django.utils.timezone import now

from agents import files as version_files
from agents.files import LONGEST_MODEL_NAME, Files
from agents.models.settings import AgentSettings
from agents.models.version import Version
from agents.sandbox import shell
from agents.tool_specs import name_of
from harness import fast_sql, secrets
from harness.errors import RatchetError
from harness.jobs.models import Job
from harness.llm.endpoints import EMBEDDED_MODEL, is_local
from harness.names import NAME as NAME
from harness.names import called
from harness.names import check_name as check_name
from harness.programs.program import Program
from harness.text import digest, map_text_and_keys
from harness.trash.models import Deletable

# Sent with `agent` and `previous`, inside the transaction that changes an agent's current version.
current_changed = Signal()


def default_model(role: str) -> str:
    if role == "agent":
        return os.environ.get("RATCHET_MODEL", "").strip() or EMBEDDED_MODEL
    return os.environ.get(f"RATCHET_{role.upper()}_MODEL", "").strip()


class Agent(Deletable):
    name = models.SlugField(max_length=80, unique=True)
    description = models.CharField(max_length=500, blank=True)
    # Set on the example that ships with Ratchet: when and on what it was recorded.
    recorded = models.CharField(max_length=300, blank=True)
    # A blank model follows the environment's default.
    model = models.CharField(max_length=LONGEST_MODEL_NAME, blank=True)
    judge_model = models.CharField(max_length=LONGEST_MODEL_NAME, blank=True)
    optimizer_model = models.CharField(max_length=LONGEST_MODEL_NAME, blank=True)
    # Outside the version, so that neither the optimizer nor a snapshot can switch a tool on.
    tools = models.JSONField(default=list, blank=True)
    shell_secrets = models.JSONField(default=list, blank=True)
    # The user's own code as the agent, and an MCP server: each a `Program`, or empty. Only the owner sets them.
    target = models.JSONField(default=dict, blank=True)
    mcp = models.JSONField(default=dict, blank=True)
    # What the target last reported, if it reports one.
    target_revision = models.CharField(max_length=200, blank=True, default="")
    current_version = models.ForeignKey(Version, models.SET_NULL, null=True, related_name="+")
    created_at = models.DateTimeField(default=now)

    class Meta:
        ordering = ["name"]

    def get_absolute_url(self) -> str:
        return reverse("agent", args=[self.name])

    @classmethod
    def named(cls, name: str) -> "Agent":
        agent = called(cls.objects.all(), name)
        if agent:
            return agent
        known = ", ".join(cls.objects.values_list("name", flat=True)[:20])
        if known:
            raise RatchetError(f"There is no agent called {name}. The agents are: {known}.")
        raise RatchetError(f"There is no agent called {name}. Make one with `ratchet create_agent`.")

    @classmethod
    def create(cls, name: str, files: Files, actor: str, **fields: Any) -> "Agent":
        with transaction.atomic():
            agent = cls.create_empty(name, **fields)
            version = agent.add_candidate(files, None, Version.Origin.CREATED)
            agent.make_current(version, "created", actor)
        return agent

    @classmethod
    def create_empty(cls, name: str, **fields: Any) -> "Agent":
        """An agent that has no version yet. Give it one in the same transaction."""
        check_name(name)
        if any(len(value) > LONGEST_MODEL_NAME for key, value in fields.items() if key.endswith("model")):
            raise RatchetError(f"A model's name can have at most {LONGEST_MODEL_NAME} characters.")
        try:
            with transaction.atomic():
                return cls.objects.create(name=name, **fields)
        except IntegrityError:
            raise RatchetError(f"There is already an agent called {name}. Choose another name.") from None

    @property
    def current(self) -> "Version":
        # Nearly every page and job reads it, so it does not wait for the ORM to build the query.
        if not Agent.current_version.is_cached(self):
            version = fast_sql.first(Version, id=self.current_version_id)
            if version:
                self.current_version = version
        assert self.current_version is not None
        return self.current_version

    @property
    def numbered(self) -> "models.QuerySet[Version]":
        return self.versions.filter(number__isnull=False).order_by("-number")

    def version(self, number: int) -> "Version":
        if 0 < number < 2**31:
            version = fast_sql.first(Version, agent_id=self.pk, number=number)
            if version:
                version.agent = self
                return version
        raise RatchetError(f"{self.name} has no v{number}. Its newest version is v{self.last_number()}.")

    def last_number(self) -> int:
        return self.versions.aggregate(last=models.Max("number"))["last"] or 0

    def model_for(self, role: str) -> str:
        """The model for "agent", "judge" or "optimizer". The last two may have none."""
        if role == "agent" and self.target:
            # The user's code calls whatever model it likes, so the embedded one is no default for it.
            return self.model or os.environ.get("RATCHET_MODEL", "").strip()
        if role == "agent":
            return self.model or default_model(role)
        own: str = getattr(self, f"{role}_model")
        return own or default_model(role)

    @property
    def agent_model(self) -> str:
        return self.model_for("agent")

    @property
    def target_program(self) -> Program | None:
        return Program.stored(self.target)

    @property
    def mcp_program(self) -> Program | None:
        return Program.stored(self.mcp)

    @property
    def mcp_tools(self) -> list[str]:
        """The names of those that are ticked."""
        return [name_of(tool) for tool in self.mcp.get("tools", [])]

    @property
    def runs_on(self) -> str:
        """Its target and its model, in words."""
        program = self.target_program
        if program is None:
            return self.current.model
        return f"{program.label} with {self.current.model}".removesuffix(" with ")

    @property
    def may_be_replayed(self) -> bool:
        """Nobody but the owner can know whether running their code again has effects."""
        program = self.target_program
        return program is None or self.settings.replayable_target == digest(program.address)

    def model_warnings(self) -> list[str]:
        warnings = []
        if self.current.model and self.model_for("judge") == self.current.model:
            warnings.append(
                "The judge is the agent's own model, and a model tends to flatter its own replies. "
                "Choose a different one if you can."
            )
        for role, job in (("judge", "judge"), ("optimizer", "rewriter")):
            model = self.model_for(role)
            if is_local(model) and "SmolLM" in model:
                warnings.append(
                    f"The small embedded model is no {job}. Choose a stronger {role} model, or none."
                )
        if "read_skill" not in self.tools and self._has_skills():
            warnings.append(
                "The agent has skills, but cannot read them. Switch on “Read skills” in its settings."
            )
        if "shell" in self.tools:
            reason = shell.why_unavailable()
            if reason:
                warnings.append(reason)
        return warnings + self.code_warnings()

    def code_warnings(self) -> list[str]:
        warnings = []
        mcp = self.mcp_program
        for role, program in (("target", self.target_program), ("MCP server", mcp)):
            if program and not program.is_on:
                warnings.append(f"Its {role} came with an import, and is off until the owner saves it.")
        if self.target and (self.tools or mcp):
            warnings.append(
                "A target brings its own tools, so the built-in ones and the MCP server are not used."
            )
        elif mcp and not mcp.tools:
            warnings.append("None of the MCP server's tools is ticked, so the agent is offered none.")
        if not self.target and version_files.named_prompts(self.current.files):
            warnings.append(
                "Named prompts go to a target and to the prompt route. Ratchet's own loop sends only the main one."
            )
        return warnings

    def _has_skills(self) -> bool:
        return any(version_files.SKILL_FILE.fullmatch(path) for path in self.current.files)

    @property
    def settings(self) -> AgentSettings:
        """The stored settings, or unsaved defaults."""
        return getattr(self, "stored_settings", None) or AgentSettings(agent=self)

    def lock(self) -> None:
        """Inside a transaction: wait for others who are changing this agent, then see what they did."""
        try:
            self.refresh_from_db(from_queryset=Agent.objects.select_for_update())
        except Agent.DoesNotExist:
            raise RatchetError("That agent has been deleted.") from None

    def lock_logs(self) -> None:
        """Inside a transaction: wait for others who are changing its logs or spans. This holds up no live reply."""
        list(Agent.objects.filter(pk=self.pk).select_for_update(no_key=True).values_list("pk"))

    def add_candidate(self, files: Files, parent: "Version | None", origin: str, note: str = "") -> "Version":
        version_files.validate(files)
        blobs = parent.blobs if parent else {}
        return self.versions.create(files=files, blobs=blobs, parent=parent, origin=origin, note=note)

    def make_current(self, version: "Version", action: str, actor: str, note: str = "") -> None:
        with transaction.atomic():
            self.lock()
            version.take_number()
            previous = self.current_version
            self.current_version = version
            self.save(update_fields=["current_version"])
            self.decisions.create(action=action, version=version, actor=actor, note=note)
            current_changed.send(Agent, agent=self, previous=previous)

    def save_edit(self, parent: "Version", files: Files, actor: str, note: str = "") -> "Version":
        if files == parent.files:
            raise RatchetError(f"Nothing differs from {parent}, so there is no new version to save.")
        with transaction.atomic():
            self.lock()
            if files == self.current.files and parent.blobs == self.current.blobs:
                return self.current
            version = self.add_candidate(files, parent, Version.Origin.EDITED, note)
            self.make_current(version, "edited", actor, note)
        return version

    def roll_back(self, version: "Version", actor: str) -> None:
        with transaction.atomic():
            self.lock()
            if version != self.current:
                self.make_current(version, "rolled back", actor, f"From {self.current}.")

    def open_vault(self) -> dict[str, str]:
        """Return the vault's values by name."""
        entries = fast_sql.find(self.vault.model, None, agent_id=self.pk)
        values = dict(sorted((secret.name, secret.value) for secret in entries))
        self.secret_values = [value for value in values.values() if not secrets.is_ordinary(value)]
        return values

    @cached_property
    def secret_values(self) -> list[str]:
        """The vault's values that are hidden in this agent's text, as of when the vault was last opened."""
        try:
            self.open_vault()
        except RatchetError:
            return []
        return self.secret_values

    def hide(self, value: Any) -> Any:
        """Text, or the free text of messages, marks or findings, as it may be stored and shown."""
        return secrets.in_free_text(value, lambda text: secrets.scrub(text, self.secret_values))

    def hide_data(self, value: Any) -> Any:
        """JSON of the user's own shape, such as variables or steps, in which any string may hold a secret."""
        return map_text_and_keys(value, lambda text: secrets.scrub(text, self.secret_values))

    def jobs(self) -> "models.QuerySet[Job]":
        return Job.objects.filter(agent=self.pk or 0)

    def start_job(self, kind: str, title: str, params: dict[str, Any]) -> Job:
        return Job.start(kind, title, self.name, params, agent_id=self.pk)

    def log(self, action: str, actor: str, note: str) -> None:
        self.decisions.create(action=action, actor=actor, note=note)

    @transaction.atomic
    def remove(self) -> None:
        """Delete it for good. Its decisions stay, with the name and the numbers that they had."""
        number = Version.objects.filter(pk=models.OuterRef("version")).values("number")
        self.decisions.update(
            agent_name=self.deleted_name or self.name, version_number=models.Subquery(number)
        )
        self.delete()


def lock_for_retry(job: Job, **signal: Any) -> None:
    """So that a retry and a new job cannot both find that the other is not running."""
    if job.agent:
        job.agent.lock()
