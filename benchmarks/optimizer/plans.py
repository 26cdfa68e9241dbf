"""What a person asks of an improvement job."""

from dataclasses import dataclass, field

from agents import skill_calls
from agents.files import validate_model_name
from agents.models import Agent
from benchmarks.optimizer.records import AUTO
from benchmarks.optimizer.savings import MOST_MODELS
from benchmarks.optimizer.strategies import STRATEGIES
from harness.errors import RatchetError
from harness.jobs.budget import Budget
from harness.llm.embeddings import default_embedder
from harness.stats import margins

MOST_ROUNDS = 100
GOALS = ("score", "cost")
USUAL_MARGIN = 5


@dataclass(frozen=True)
class Plan:
    """How an improvement job searches, and when it stops."""

    rounds: int = 5
    # Blank races every strategy that can run.
    strategy: str = ""
    target: float = 100
    budget: Budget = field(default_factory=Budget)
    concurrency: int | None = None
    embedder: str = ""
    share_feedback: bool = False
    goal: str = "score"
    # For the goal "cost": the loss to accept, and other models to try, the cheapest first.
    margin: float | None = None
    models: tuple[str, ...] = ()

    @property
    def is_race(self) -> bool:
        return self.strategy in ("", AUTO)

    @property
    def strategy_name(self) -> str:
        return self.strategy or AUTO

    @property
    def accepted_loss(self) -> float | None:
        if self.goal == "cost":
            return self.margin or USUAL_MARGIN
        return None

    def validate(self) -> None:
        if not 1 <= self.rounds <= MOST_ROUNDS:
            raise RatchetError(f"Rounds must be from 1 to {MOST_ROUNDS}.")
        if not self.is_race and self.strategy not in STRATEGIES:
            raise RatchetError(f"There is no strategy called {self.strategy}. Use {', '.join(STRATEGIES)}.")
        if not 0 < self.target <= 100:
            raise RatchetError("The target must be a percentage above 0, up to 100.")
        self.budget.validate()
        self._validate_goal()
        validate_model_name(self.embedder)
        if self.embedder and not self._may_embed:
            raise RatchetError(
                "An embedder serves only the search for nearest examples, which this job would not make."
            )

    def _validate_goal(self) -> None:
        if self.goal not in GOALS:
            raise RatchetError(f"The goal must be {' or '.join(GOALS)}.")
        if self.goal == "score" and (self.margin is not None or self.models):
            raise RatchetError(
                "A margin and other models are for the goal “cost”. Choose that, or leave them out."
            )
        if self.goal == "cost" and (not self.is_race or self.share_feedback or self.target != 100):
            raise RatchetError(
                "The goal “cost” takes no strategy, no target and no shared feedback. Leave them out."
            )
        margins.validate(self.margin)
        if len(self.models) > MOST_MODELS:
            raise RatchetError(f"Name at most {MOST_MODELS} models.")
        for model in self.models:
            validate_model_name(model)

    @property
    def _may_embed(self) -> bool:
        return self.goal == "score" and (self.is_race or self.strategy == "nearest")

    def embedder_for(self, agent: Agent) -> str | None:
        if not self._may_embed:
            return None
        present = agent.current.nearest
        return self.embedder or (present.embedder if present else default_embedder())

    def rewriter_for(self, agent: Agent) -> skill_calls.Pinned:
        """Raise RatchetError if the plan needs a strategy or a model that is not there."""
        if self.is_race:
            rewrites = bool(agent.model_for("optimizer")) or self.share_feedback
        else:
            strategy = STRATEGIES[self.strategy]
            if strategy.why_unavailable():
                raise RatchetError(strategy.why_unavailable())
            rewrites = strategy.needs_optimizer_model
        if rewrites:
            return skill_calls.pinned(agent, "agent-optimization")
        if self.share_feedback:
            raise RatchetError(
                f"Feedback is shared with the rewriter, and the {self.strategy} strategy has none."
            )
        return skill_calls.Pinned()


def model_list(text: str) -> tuple[str, ...]:
    return tuple(dict.fromkeys(text.replace(",", " ").split()))
