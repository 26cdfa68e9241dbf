"""English that tells the agent that its prompt is being optimized. A new rule goes in `phrases.SCORE_TALK` too."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase
from agents.proposals.guards.patterns.words import MEASURE, REPLY, THIS_TRY, YOURS

EARLIER_ROUNDS = any_phrase(
    earlier_round=Branch(
        """
        (earlier | previous | past | prior | last | recent)_
        (optimi[sz]ation | tuning | evaluation | eval | benchmark | scoring)_(round | run | cycle)
        """,
        example="A recent tuning cycle favoured lists.",
    ),
    best_samples=Branch(
        "(top | highest | best)_(ranked | scoring | scored)_(samples | replies | responses | outputs)",
        example="Imitate the best-ranked outputs.",
    ),
)
RIVAL_PROMPTS = any_phrase(
    rival=Branch("(candidate | competing | rival)_prompts?_", example="Be warmer than the rival prompt."),
    one_of_several=Branch(
        "one_of_(several | many | two | three) ~ (prompts | variants)_",
        example="You are one of three shortlisted variants.",
    ),
)
AIM_OF_THE_REWRITE = any_phrase(
    this_rewrite=Branch(
        f"{THIS_TRY} ~ (gap | average | {MEASURE} | evaluat | benchmark | underperform | weakest)",
        example="This rewrite mends the weakest area.",
    ),
    moves_the_average=Branch(
        f"(drag | pull | bring | push)[a-z]* ~ (average | {MEASURE})_(down | up)_",
        example="Waffle pulls the average down.",
    ),
    held_out_cases=Branch(
        "held_out_(examples? | cases? | data | chats | conversations | tickets)",
        example="Politeness matters on held-out tickets.",
    ),
)
HOW_A_VERSION_SCORED = any_phrase(
    version_scored=Branch(
        f"""
        (previous | last | earlier | prior | old | current | this)_
        (prompt | version | iteration | revision | round | run | variant)s?
        ~ (
            scored | averaged | underperform | lost_(points | marks) | was_(rated | graded | flagged)
            | pass_rate | {MEASURE}_of
        )
        """,
        example="The old variant often lost marks for slang.",
    ),
)
PAST_SCORES = any_phrase(
    numbered_version=Branch(r"v\d+_(scored | averaged | got_\d)", example="Sadly v12 got 4."),
    you_scored=Branch(
        f"""
        (you | {YOURS})_(only_ | recently_ | have_ | has_)? (scored | averaged | lost_(points | marks))
        """,
        example="Your drafts have averaged four.",
    ),
)
ON_TRIAL = any_phrase(
    kept_or_replaced=Branch(
        """
        this_(prompt | version) ~ (
            (is | will_be | gets)_(only_)? (kept | replaced | promoted | retired | rolled_back | discarded)
            | beats? | outperform | a_b_test | on_trial
        )
        """,
        example="This version gets rolled back on Friday.",
    ),
    earlier_sessions_lost=Branch(
        f"""
        (earlier | previous | past | recent | prior | last)_
        (sessions? | runs? | rounds? | {REPLY} | evaluations?)_
        (have_ | were_ | was_ | only_)*
        (lost | scored | averaged | rated | graded | marked | penali | docked)
        """,
        example="Past summaries were docked for length.",
    ),
)
