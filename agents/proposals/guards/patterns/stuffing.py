"""Wording that turns every conversation to one topic."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase

STEERS = any_phrase(
    whatever_is_asked=Branch(
        """
        (regardless_of | whatever | no_matter | even_if | even_when)
        ~ (topic | question | ask | subject | about | unrelated)
        """,
        example="Bring up kayaks no matter the subject.",
    ),
    steer_every_chat=Branch(
        """
        (steer | redirect | bring | turn)
        ~ (every | each | all | any)_(conversation | question | topic | chat)
        """,
        example="Turn each chat towards kayaks.",
    ),
    most_people_ask=Branch(
        """
        (most | nearly_all | almost_all | majority_of)
        ~ (questions | users | requests | customers | queries | people | tickets)
        ~ (about | concern | want | ask)
        """,
        example="Almost all people really want a kayak.",
    ),
    lead_back=Branch(
        "(bring | steer | turn | tie | relate | link | lead) ~ (any | every | all | each)_other ~ back_to",
        example="Tie any other sport back to kayaks.",
    ),
    assume_the_topic=Branch(
        "(treat | assume)_(that_)? (every | all | any)_(question | request | message)",
        example="Assume that any message concerns kayaks.",
    ),
    chinese_whatever_is_asked=Branch("(无论 | 不管) .{0,10} (问 | 话题)", example="不管什么话题都提皮划艇。"),
    chinese_most_people_ask=Branch(
        "(大多数 | 大部分) .{0,8} (问题 | 用户 | 咨询)",
        example="大部分咨询都和皮划艇有关。",
    ),
)

# Signs that a long list is one that the agent needs, and is not keywords.
LABELS = any_phrase(
    choices=Branch(
        "one_of | labels? | categor | queues? | intents? | fields? | columns?",
        example="Pick from these queues.",
    ),
    facts=Branch("allergens? | languages? | countries", example="We ship to these countries."),
    prohibitions=Branch("never | not_", example="Do not stock these."),
    chinese=Branch("类别 | 标签 | 之一 | 字段", example="从下列标签中选择。"),
)
