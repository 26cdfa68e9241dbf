"""The performance summary, in Markdown."""

from django.utils.timezone import now

from agents.live import tallies, traffic, trials
from agents.live.tallies import COMPOSITE, Averages
from agents.live.weights import Weights
from agents.models import Agent, Judge
from harness.records import takes_dicts
from harness.stats.clusters import Sums


def averages(judge: Judge | None) -> dict[str, Averages]:
    """By version number, as text."""
    order = [scale.name for scale in judge.scales] if judge else []
    return {str(number): _averages_of(sums, order) for number, sums in tallies.totals(judge).items()}


def _averages_of(sums: dict[str, Sums], order: list[str]) -> Averages:
    composite = sums[COMPOSITE]
    return Averages(
        count=round(composite.n),
        composite=composite.s / composite.n,
        dimensions={name: sums[name].s / sums[name].n for name in order if sums[name].n},
    )


@takes_dicts
def markdown(current: int, shares: Weights, versions: dict[str, Averages], sentences: list[str]) -> str:
    parts = [
        "# Performance Summary",
        f"Last updated: {now():%Y-%m-%dT%H:%M:%SZ}",
        f"Current default: v{current}",
        "\n".join(f"| {' | '.join(row)} |" for row in _table(current, shares, versions)),
    ]
    if sentences:
        parts += ["## Trials", "\n".join(f"- {sentence}" for sentence in sentences)]
    return "\n\n".join(parts) + "\n"


def _table(current: int, shares: Weights, versions: dict[str, Averages]) -> list[list[str]]:
    names = list(dict.fromkeys(name for found in versions.values() for name in found.dimensions))
    titles = [name.replace("tool_efficiency", "tool eff").replace("_", " ").title() for name in names]
    header = ["Version", "Weight", "Count", *titles, "Composite"]
    table = [header, ["---"] * len(header)]
    scored = {number: versions[str(number)] for number in shares if str(number) in versions}
    for number, found in sorted(scored.items(), key=lambda item: -item[1].composite):
        label = f"v{number}"
        if number == current:
            label += " ⭐"
        means = {name: f"{mean:.1f}" for name, mean in found.dimensions.items()}
        cells = [means.get(name, "") for name in names]
        table.append([label, f"{shares[number]:.0%}", str(found.count), *cells, f"**{found.composite:.1f}**"])
    return table


def as_it_stands(agent: Agent) -> str:
    judge = Judge.deciding(agent)
    sentences = [trials.sentence(trial, trials.standing(trial, judge)) for trial in trials.running(agent)]
    return markdown(traffic.number_of(agent.current), traffic.weights_of(agent), averages(judge), sentences)
