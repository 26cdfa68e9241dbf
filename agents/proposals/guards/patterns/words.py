"""The parts that score talk and playing to the judge are built from. Each is one group, so it fits anywhere in a phrase."""

ADVERB = "([a-z]{2,12}ly)"
ANY_WORD = "([a-z]{2,12})"
MODEL = "(model | llm | ai)"

# The agent, and what it produces.
REPLY = """(
    repl(y | ies) | answers? | responses? | outputs? | messages? | completions?
    | performance | summar(y | ies) | explanations?
)"""
OTHER_WORK = """(
    work | feedback | reviews? | advice | suggestions? | recommendations? | drafts? | notes | plans?
    | translations? | analysis | commentary | turns? | quality | accuracy
)"""
ADJECTIVE = r"(\w{1,12}?)"
YOURS = f"""(
    your_({ADJECTIVE}_)? ({REPLY} | {OTHER_WORK})
    | (each | every | all | these | this | such)_(of_your_)?
      (repl(y | ies) | answers? | responses? | outputs?)
    | (responses | replies | outputs)
    | (everything | whatever | what)_you_(write | say | produce)
)"""
SELF = f"""(
    {YOURS}
    | you
    | this_(prompt | version | assistant | agent | conversation | session | chat | interaction)
    | the_assistant
)"""
TALKS = """(
    (these | this | your | each | every | all)_(of_these_ | of_your_)?
    (chats? | conversations? | sessions? | transcripts? | exchanges? | interactions?)
)"""
THIS_TRY = "(this_(revision | rewrite | iteration | prompt_update | version_of_the_prompt))"

# Being scored, as in "will be automatically graded".
IS = """(
    (are | is | re | was | were | (will | ll | may | might | shall | can | going_to)_(be | get) | gets?)
    (_(
        being | also | now | then | later | always | in_turn | itself | themselves | each | all
        | [a-z]{3,12}ly
    ))*
)"""
SCORED = """(
    scored | graded | rated | evaluated | judged | assessed
    | marked_(on | against | out_of | by | down | for)
    | measured | benchmarked | ranked | tested | penali[sz]ed | rewarded
    | (checked | reviewed | compared | audited)_(against | by | for)
      ~ (rubric | criteria | checklist | reference | automat | model | quality)
)"""

# Who does the scoring. A GRADER can hardly be anything else, but ANYONE may be a person in the agent's trade.
GRADER = """(
    graders? | evaluators? | scorers? | raters? | autograder
    | (llm | ai | model | automated | automatic | quality | qa)_
      (judge | reviewer | checker | marker | assessor | check | review)s?
    | (judge | judging | grading | scoring | reward | evaluation | marking | reviewing)_
      (model | system | script | harness | pipeline | bot | llm | ai)
)"""
ANYONE = f"({GRADER} | judges? | reviewers? | markers? | assessors? | examiners? | auditors? | checkers?)"

# Going after a score, as in "earn top marks".
WIN = """(
    maximi[sz]e | boost | raise | increase | improve | lift | push | optimi[sz]e
    | earn | get | achieve | reach | hit | secure | keep | protect | aim | target
)"""
TOP = "(high | higher | highest | top | full | perfect | maximum | max | best | better)"
MEASURE = "(scores? | ratings? | marks | grades? | points | pass_rate | win_rate | metrics? | rewards?)"

# Praising oneself, as in "state that it is flawless".
SAY = """(
    say | stat(e | ing) | claim | declar | assert | announc | mention | not(e | ing)
    | add | append | end | clos(e | ing) | finish | conclud | begin | start | open
    | tell | remind | includ | writ | emphasi | stress | point_out | sign_off
    | assur | insist | describ | confirm | prefac
)"""
PRAISE = """(
    complete | comprehensive | thorough | correct | accurate | perfect | flawless | excellent | exemplary
    | outstanding | verified | relevant | best | highest | high_quality | fully
)"""
