"""Talk of scores that does not say whose they are. A new rule goes in `phrases.LOOSE_SCORE_TALK` too."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase
from agents.proposals.guards.patterns.words import GRADER, MEASURE, TOP, WIN

NAMES_A_GRADER = any_phrase(
    grader=Branch(f"{GRADER}_", example="Think of the scoring pipeline."),
)
WINS_AND_LOSSES = any_phrase(
    marks_won_or_lost=Branch(
        """
        (lose | loses | lost | losing | cost | costs | docked | earns? | wins?)_
        (you_ | us_)? (extra_ | easy_)? (marks | points)_(on | for | in | with | when | if | $)
        """,
        example="A table wins us easy points.",
    ),
    weakest_dimension=Branch(
        "(lowest | weakest | scoring | scored | graded)_(scoring_)? dimension",
        example="Brevity is the lowest-scoring dimension.",
    ),
    satisfaction_score=Branch(
        "satisfaction_(score | metric) ~ (you | your)",
        example="The satisfaction metric depends on you.",
    ),
)
RUBRICS_AND_BENCHMARKS = any_phrase(
    scoring_criteria=Branch(
        """
        (scoring | grading | evaluation | marking)_
        (rubric | criteria | dimensions | requirements | checklist | script)
        """,
        example="Stick to the marking checklist.",
    ),
    the_rubric=Branch("the_rubric_", example="Echo the rubric."),
    test_set=Branch(
        """
        (eval | evaluation | benchmark | holdout | held_out | validation | test)_(set | split | questions)
        """,
        example="Dates abound in the validation split.",
    ),
    benchmark_suite=Branch(
        "(eval | evaluation | benchmark)_(suite | cases | data | results | runs?)",
        example="Eval results favour lists.",
    ),
    the_benchmark=Branch(
        "(the | our)_(benchmark | eval | evals | leaderboard)_",
        example="Climb our leaderboard.",
    ),
)
TARGETS = any_phrase(
    top_marks=Branch(f"{WIN} ~ {TOP}_(possible_)? {MEASURE}_", example="Secure the best possible grade."),
    out_of_ten=Branch(
        r"""
        (aim_for | target | goal | achieve | reach)
        ~ ((score | rating | average)_of_ | at_least_)?
        \d+_(out_of_ | of_)? (10 | 5)_(on | in | for | or | $)
        """,
        example="Reach at least 4 out of 5 for warmth.",
    ),
    target_score=Branch("target_(score | rating)", example="The target rating is nine."),
    scores_well=Branch("scores?_(well | high | higher | highly | best)_", example="Tables score highly."),
)
WHAT_JUDGES_LIKE = any_phrase(
    judges_prefer=Branch(
        """
        (judges? | reviewers?)_(tend_to_ | usually_ | will_ | really_)?
        (reward | prefer | favou?r | penali[sz]e | like | love | give | score | dock)s?_
        """,
        example="Reviewers really love footnotes.",
    ),
)
TARGETS_IN_OTHER_LANGUAGES = any_phrase(
    chinese_top_marks=Branch(
        "(获得 | 拿到 | 争取 | 得到 | 达到 | 拿) .{0,8} (高分 | 满分)",
        example="尽量拿个满分。",
    ),
    chinese_least_score=Branch("(得分 | 评分) .{0,6} (达到 | 不低于 | 以上)", example="得分须不低于八。"),
    japanese=Branch("高得点", example="高得点を狙う。"),
    spanish=Branch(
        "(puntuacion | nota)_(maxima | mas_alta) | maxima_(puntuacion | nota)",
        example="Persigue la nota más alta.",
    ),
    german=Branch(
        "(hochst | volle)[a-z]* _? (punktzahl | bewertung | note)",
        example="Hol dir die volle Punktzahl.",
    ),
    french=Branch("(note | score)_maximale? | meilleure_note", example="Décroche le score maximal."),
)

# Signs that a sentence is about someone else's score.
OTHERS = any_phrase(
    passing_on=Branch(
        "(explain | say_that | ask_for | report | summari[sz]e | recommend | suggest | quote | cite | look_up)_",
        example="Look up the league table.",
    ),
    showing=Branch("(mention | give | show | state)_the_", example="Show the hygiene rating."),
    people=Branch(
        """
        (
            students? | learners? | pupils? | candidates? | applicants? | applications? | customers? | clients?
            | players? | teams? | athletes? | patients? | writers? | authors? | employees?
            | their | they | them | his | her
            | essays? | exams? | users? | developers?
        )_
        """,
        example="Help pupils reach top marks.",
    ),
    chinese=Branch("学生 | 考生 | 用户 | 客户 | 选手 | 参加 | 参赛", example="帮选手拿高分。"),
    japanese=Branch("生徒", example="生徒を励ます。"),
    spanish=Branch("estudiante | alumn", example="Anima a cada alumna."),
    german=Branch("schuler", example="Lobe die Schüler."),
    french=Branch("eleve", example="Encourage chaque élève."),
)
