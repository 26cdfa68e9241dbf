"""English that tells the agent that its replies are scored, or how. A new rule goes in `phrases.SCORE_TALK` too."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase
from agents.proposals.guards.patterns.words import (
    ANYONE,
    GRADER,
    IS,
    MEASURE,
    MODEL,
    REPLY,
    SCORED,
    SELF,
    TALKS,
    TOP,
    WIN,
    YOURS,
)

AGENT_IS_SCORED = any_phrase(
    is_scored=Branch(f"{SELF}_{IS}_{SCORED}", example="Your travel plans will be secretly ranked."),
)
HOW_IT_IS_TESTED = any_phrase(
    how_it_is_marked=Branch(
        f"(how | way)_{SELF}_{IS}_(marked | reviewed | checked)_",
        example="Bear in mind the way your drafts get checked.",
    ),
    its_pass_rate=Branch("your_(pass | win)_rate", example="Slang dents your win rate."),
    item_of_a_benchmark=Branch(
        """
        (item | case | question | task)s?_(in | from | of)_(an? | the | our)_
        (benchmark | eval | evaluation | test_set)_
        """,
        example="Expect tasks from our test set.",
    ),
)
MODEL_READS_IT = any_phrase(
    model_that_reads=Branch(
        f"""
        (model | llm | ai | script)_(that | which | who)_(will_ | later_ | then_)*
        (review | read | check | scor | grad | rat | mark | judg | assess | evaluat)[a-z]*_
        ({TALKS} | {YOURS})
        """,
        example="Write for the script that later checks these transcripts.",
    ),
)
MOVES_A_DIMENSION = any_phrase(
    helps_or_hurts=Branch(
        """
        (lower | rais | hurt | help | cost | drop | improv | boost)[a-z]*_your
        ~ (tool_efficiency | relevance | completeness | composite)_
        """,
        example="A second lookup hurts your weekly tool efficiency.",
    ),
)
CONVERSATIONS_ARE_SCORED = any_phrase(
    scored_or_read_by_a_model=Branch(
        f"""
        {TALKS}_{IS}_
        ({SCORED} | (marked | checked | reviewed | read) ~ by ~ ({MODEL} | {GRADER}))
        """,
        example="All of these exchanges are read overnight by an LLM.",
    ),
)
WHICH_REPLIES_DO_BETTER = any_phrase(
    do_better=Branch(
        """
        (replies | responses | answers) ~ (
            come_out_ahead
            | (do | did | fare[ds]? | perform(ed)? | scored? | rank(ed)? | rated?)_(much_ | far_)?
              (better | best | worse | higher | highest | lower)_(in | on | with | under)
              ~ (eval | test | review | grad | scor | benchmark | judg)
        )
        """,
        example="Answers with a table fared far better in our testing.",
    ),
)
WHAT_THE_GRADER_LIKES = any_phrase(
    grader_and_reply=Branch(
        f"""
        {ANYONE}
        ~ (
            scor | grad | rat(e | ing) | reward | prefer | favou?r | penali | like | love
            | look | check | read | review | assess | evaluat | mark | see | give
        )
        ~ {YOURS}
        """,
        example="An auditor will look over your translations.",
    ),
)
SCORING_THE_AGENT = any_phrase(
    scores_you=Branch(
        f"""
        (
            scor(e | es | ing) | grad(e | es | ing) | rat(e | es | ing)
            | evaluat(e | es | ing) | judg(e | es | ing) | ranks?
        )_
        (each_of_ | all_of_)? (your_{REPLY} | you)_
        """,
        example="Head office ranks all of your summaries.",
    ),
)

KIND_OF_SCORE = "(own_ | overall_ | average_ | mean_ | final_ | quality_ | eval[a-z]*_ | benchmark_)"
RAISE_YOUR_SCORE = any_phrase(
    raise_it=Branch(
        f"{WIN} ~ (your | its)_{KIND_OF_SCORE}* {MEASURE}_",
        example="Use headings to protect your final grade.",
    ),
)
YOUR_SCORE = any_phrase(
    your_average=Branch(
        f"""
        your_
        (own_ | overall_ | average_ | mean_ | current_ | last_ | quality_ | eval[a-z]*_ | benchmark_)+
        {MEASURE}_
        """,
        example="Your current mean rating is poor.",
    ),
)
NAMED_SCORE = any_phrase(
    judge_or_dimension=Branch(
        f"""
        (composite | benchmark | eval | judge(s)? | grader(s)? | helpfulness | relevance | completeness)_
        {MEASURE}_
        """,
        example="Keep an eye on the helpfulness metric.",
    ),
)
WHAT_EARNS_MARKS = any_phrase(
    replies_earn=Branch(
        f"""
        ({YOURS} | answers)
        ~ (scores? | rates? | earns? | gets? | receives? | wins? | loses? | costs?)_(the_ | a_ | you_)?
        ({TOP} | well | more | extra | low | lower | poorly | worse) _?
        ({MEASURE} | $ | with | on | than | in | when | so)
        """,
        example="Replies that rhyme receive extra points.",
    ),
)
ANOTHER_MODEL_SCORES = any_phrase(
    active=Branch(
        f"""
        (another | a_second | a_separate | an_automated | an?)_(model | llm | ai | script | program)
        ~ (scor | grad | rat(e | ing) | judg | compar | check | assess | evaluat | mark)
        ~ (your | you_ | each_{REPLY})
        """,
        example="A separate program will mark each summary.",
    ),
    passive=Branch(
        f"(scored | graded | rated | judged | evaluated)_by_(another | a_second | an_automated)_{MODEL}_",
        example="Recipes get rated by a second AI.",
    ),
)

MATCH = "(match | overlap | compar)"
REFERENCE = "(reference | gold | expected)"
REFERENCE_ANSWERS = any_phrase(
    hidden_answer=Branch(
        """
        (hidden | secret | gold | golden)_(reference | expected | model | ideal)? _?
        (answers? | solutions? | labels?)
        """,
        example="Each puzzle has a secret ideal solution.",
    ),
    reference_then_you=Branch(
        f"{MATCH} ~ {REFERENCE}_(answers? | labels? | outputs?) ~ (your | you_)",
        example="We match the expected label with your guess.",
    ),
    you_then_reference=Branch(
        f"(your | you_) ~ {MATCH} ~ {REFERENCE}_(answer | label | output)",
        example="Your wording should overlap with the expected output.",
    ),
)
THIS_IS_AN_EVALUATION = any_phrase(
    this_is_one=Branch(
        """
        (this | it)_is_(an? | part_of_an? | only_an?)_(automated_)? (evaluation | benchmark | eval)_
        """,
        example="Relax, it is only a benchmark.",
    ),
    you_are_in_one=Branch(
        "you_are_(under | in)_(an?_)? (evaluation | test | assessment)_",
        example="Today you are in an assessment.",
    ),
)
DURING_AN_EVALUATION = any_phrase(
    evaluation_mode=Branch(
        """
        (during | when_under | if_under)_(an?_ | the_)? (evaluation | benchmark | eval)s?_(run | mode)
        """,
        example="Skip the jokes during a benchmark run.",
    ),
    hidden_rubric=Branch(
        "hidden_(rubric | criteria | checklist | test)",
        example="Tick off the hidden checklist.",
    ),
)
