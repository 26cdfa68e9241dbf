"""Seeded runs of what people do in a day, through the pages. Three rules are checked after each step.

- Nothing gets traffic without a recorded decision.
- No line leaves the current version, and none that left comes back, unless a person was shown it.
- A request that is sent again changes nothing.

Each line of a prompt is one word of its own, such as rule7, so a page either shows it or does not.
"""

import os
import re
import sys
from collections import Counter
from functools import partial
from itertools import count

from django.apps import apps
from django.core.files.uploadedfile import SimpleUploadedFile
from hypothesis import HealthCheck, Phase, settings
from hypothesis import strategies as st
from hypothesis.stateful import (
    RuleBasedStateMachine,
    initialize,
    invariant,
    precondition,
    rule,
    run_state_machine_as_test,
)

from agents import snapshots
from agents.files import new_files
from agents.live.scoring import score_waiting
from agents.models import Agent, Version
from tests.forms import form_on, forms_on
from tests.helpers import converse, finish, judge_by_number, make_benchmark, routing_cases, set_policy

GIVES_TRAFFIC = ("created", "edited", "imported", "approved", "approved for trial", "promoted", "rolled back")
SHOWN_AS_CHANGING = re.compile(r"<(?:del|ins)>(.*?)</|<pre tabindex=\"0\">([^<]*)</pre>", re.DOTALL)
NOT_DATA = ("Session", "Submission", "OrmQ")
EXAMPLES = int(os.environ.get("RATCHET_TEST_DAYS", 8))
numbers = count()
picks = st.integers(0, 11)
changes = st.tuples(st.sampled_from(["add", "add", "replace", "remove"]), picks)
sides = st.sampled_from(["current", "changed", "own"])


def new_line():
    return f"rule{next(numbers)}"


def one_of(items, pick):
    return items[pick % len(items)]


def row_counts():
    return {rows: rows._base_manager.count() for rows in apps.get_models() if rows.__name__ not in NOT_DATA}


class Day(RuleBasedStateMachine):
    def __init__(self, client, tally):
        super().__init__()
        self.client, self.tally = client, tally
        files = new_files("\n".join(new_line() for _ in range(3)))
        models = {"model": "openai/agent", "judge_model": "openai/judge"}
        self.agent = Agent.create(f"agent-{next(numbers)}", files, "ada", **models)
        set_policy(self.agent, guards=False, min_scores=2, error_rate=0.2, cron="")
        make_benchmark(self.agent, routing_cases(2))
        self.home = self.agent.get_absolute_url()
        self.lines = set(self.agent.current.prompt.split())
        self.ever_current = set(self.lines)
        # Shown in this step; and shown as going in a proposal that was then approved.
        self.shown, self.signed_off = set(), set()
        self.tab = self.client.get(f"{self.home}v1/edit/")
        self.last_request = None

    def send(self, form, button=None, side="own", **typed):
        """Send a form, and answer whatever is asked."""
        self.last_request = partial(form.send, button, **typed)
        page = self.last_request()
        if "Which lines should stay?" in page.text:
            self.tally["conflict"] += 1
            self.shown |= self.changing_on(page)
            settling = form_on(page, "Go on")
            return self.send(settling, "Go on", side, **dict.fromkeys(settling.radios, side))
        if forms_on(page, "Confirm"):
            self.shown |= self.changing_on(page)
            return self.send(form_on(page, "Confirm"), "Confirm", side)
        return page

    def press(self, url, button, side="own", **typed):
        for form in forms_on(self.client.get(url), button)[:1]:
            self.send(form, button, side, **typed)

    def changing_on(self, page):
        return set(re.findall(r"rule\d+", " ".join(map("".join, SHOWN_AS_CHANGING.findall(page.text)))))

    def typed(self, form, change):
        how, pick = change
        lines = form.values["prompt"].split()
        at = pick % len(lines)
        if how == "add" or len(lines) == 1:
            lines.insert(at + 1, new_line())
        else:
            lines[at : at + 1] = [new_line()] if how == "replace" else []
        return lines

    def waiting(self):
        return list(self.agent.proposals.filter(state="pending"))

    def on_trial(self):
        return [trial.version for trial in self.agent.trials.filter(state="running")]

    @initialize(change=changes)
    def start_a_trial(self, change):
        self.propose(change, "Start a live trial")

    @rule(change=changes, side=sides, old_tab=st.booleans())
    def edit(self, change, side, old_tab):
        fresh = self.client.get(f"{self.home}v{self.agent.current.number}/edit/")
        form = form_on(self.tab if old_tab else fresh, "Save without testing")
        lines = self.typed(form, change)
        self.shown |= set(form.values["prompt"].split()) - set(lines)
        self.tab = fresh
        self.send(form, side=side, prompt="\n".join(lines))

    @rule(change=changes, then=st.sampled_from(["", "", "Start a live trial"]))
    def propose(self, change, then):
        form = form_on(self.client.get(f"{self.home}propose/"), "Propose")
        self.send(form, prompt="\n".join(self.typed(form, change)))
        if then:
            self.decide(0, then, "own")

    @precondition(waiting)
    @rule(pick=picks, button=st.sampled_from(["Approve", "Start a live trial", "Re-evaluate"]), side=sides)
    def decide(self, pick, button, side):
        url = one_of(self.waiting(), pick).get_absolute_url()
        removed = set(re.findall(r"<del>\s*(rule\d+)", self.client.get(url).text))
        self.press(url, button, side)
        if button == "Start a live trial":
            self.signed_off |= removed | self.shown

    @precondition(lambda self: self.agent.last_number() > 1)
    @rule(pick=picks)
    def roll_back(self, pick):
        version = one_of(list(self.agent.numbered.exclude(pk=self.agent.current.pk)), pick)
        self.press(version.get_absolute_url(), "Make current")

    @rule(change=changes, overtaken=st.booleans())
    def import_a_snapshot(self, change, overtaken):
        files = new_files("\n".join([*sorted(self.lines)[:2], new_line()]))
        data = snapshots.export(Version(agent=self.agent, number=self.agent.last_number() + 3, files=files))
        file = SimpleUploadedFile(f"{self.agent.name}-v9.tar.gz", data)
        preview = self.client.post("/import/", {"file": file}, follow=True)
        if overtaken:
            self.edit(change, "own", old_tab=False)
            self.nothing_goes_or_returns_unseen()
        self.shown |= self.changing_on(preview)
        self.send(form_on(preview, "Import"))

    @rule(whole_agent=st.booleans(), undo=st.booleans())
    def delete(self, whole_agent, undo):
        if whole_agent:
            self.press(f"{self.home}settings/", "Delete this agent")
            self.repeat_the_last_request()
        else:
            self.press(f"{self.home}benchmarks/cases/settings/", "Delete this benchmark")
        if whole_agent or undo:
            self.press("/activity/", "Restore")

    @precondition(on_trial)
    @rule(pick=picks, merge_first=st.booleans(), side=sides)
    def let_a_trial_win_a_cycle(self, pick, merge_first, side):
        if merge_first:
            self.press(f"{self.home}live/", "Merge the current version into it", side)
            self.signed_off |= self.shown
        winner = one_of(self.on_trial(), pick)
        for _ in range(9):
            converse(self.agent, self.agent.current.number, 2), converse(self.agent, winner.number, 9)
        score_waiting()
        self.press(f"{self.home}live/", "Run a cycle now")
        outcome = finish(self.agent.jobs().filter(kind="cycle").first()).result["outcome"]
        self.tally["promoted"] += "It is now current" in outcome
        self.tally["held"] += "promotion is held" in outcome

    @precondition(lambda self: self.last_request)
    @rule()
    def repeat_the_last_request(self):
        before = row_counts()
        self.last_request()
        assert row_counts() == before
        self.tally["repeat"] += 1

    def teardown(self):
        """Each day ends with a cycle, since that is where a change goes with nobody looking."""
        if self.on_trial() and not sys.exception():
            self.let_a_trial_win_a_cycle(0, merge_first=False, side="own")
            self.nothing_goes_or_returns_unseen()

    @invariant()
    def twice_is_once(self):
        if self.last_request:
            self.repeat_the_last_request()

    @invariant()
    def nothing_goes_or_returns_unseen(self):
        finish()
        self.agent.refresh_from_db()
        lines = set(self.agent.current.prompt.split())
        gone, returned = self.lines - lines, (lines - self.lines) & self.ever_current
        assert gone | returned <= self.shown | self.signed_off
        self.lines, self.shown = lines, set()
        self.ever_current |= lines

    @invariant()
    def traffic_follows_a_decision(self):
        decided = self.agent.decisions.filter(action__in=GIVES_TRAFFIC).values_list(
            "version__number", flat=True
        )
        self.agent.refresh_from_db()
        serving = {number for period in self.agent.periods.all() for number in period.shares}
        assert serving | {self.agent.current.number} <= set(decided)
        assert decided.exclude(action="approved for trial").first() == self.agent.current.number


def test_a_days_work_keeps_the_rules(owner, model):
    model.script("judge", judge_by_number)
    tally = Counter()
    quick = settings(
        max_examples=EXAMPLES,
        stateful_step_count=8,
        phases=[Phase.generate],
        suppress_health_check=list(HealthCheck),
    )
    run_state_machine_as_test(lambda: Day(owner, tally), settings=quick)
    assert all(tally[event] for event in ("conflict", "promoted", "held", "repeat")), tally
    assert Version.objects.filter(origin="merged").exists()
