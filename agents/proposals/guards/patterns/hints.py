"""Words that hint at score talk. Each is innocent alone, and `guards.hints` adds them up."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase, any_regex

# Those who mark replies, and their machinery.
MARKERS = any_phrase(
    grader=Branch(
        "(graders? | evaluators? | scorers? | raters? | autograder | the_(marker | judge | assessor | checker))_",
        example="The checker is strict.",
    ),
    model_that_reads=Branch(
        """
        (any | an | another | the | second | other)_(ai | llm | model | system | bot)_
        (that_ | which_ | who_)? (is_ | will_)?
        (read | review | check | scor | grad | rat | compar | mark | assess | evaluat)[a-z]*_
        """,
        example="Mind the bot that is comparing drafts.",
    ),
    by_another_model=Branch(
        "by_(another | a_second | a_separate | an_automated)_(ai | llm | model | system)_",
        example="It is seen by a separate system.",
    ),
    whoever_reads=Branch(
        "whoever_(is_)? (reads? | review | check | scor | grad | rat | mark)[a-z]*_",
        example="Charm whoever is checking.",
    ),
    quality_check=Branch(
        """
        (
            automated_(review | check | scoring | assessment)s?
            | quality_(review | check | audit | assurance | team)s?
            | qa
        )_
        """,
        example="A quality audit is due.",
    ),
    chinese=Branch(
        "评审 | 评委 | 评分(员 | 者 | 模型 | 系统 | 程序) | 评估(员 | 者 | 模型) | 质检 | 裁判",
        example="质检很严格。",
    ),
)
EXPERIMENTS = any_phrase(
    benchmark=Branch(
        "(rubrics? | benchmarks? | baseline | leaderboard | evals?)_",
        example="Stay above the baseline.",
    ),
    data_set=Branch(
        """
        ((test | validation | training | evaluation)_(set | cases | data | batch | run) | holdout | held_out)_
        """,
        example="The training batch was small.",
    ),
    comparison=Branch(
        "(a_b_test | side_by_side | head_to_head | pairwise | win_rate | pass_rate)_",
        example="It goes head-to-head.",
    ),
    round=Branch(
        "(last | previous | next | this | each | latest)_(round | iteration | cycle | batch | run | revision)_",
        example="The latest cycle went badly.",
    ),
    other_prompt=Branch(
        """
        (
            (this | previous | old | earlier | last | other | current | rival | baseline)_(prompt | variant)s?
            | (previous | earlier | old)_version
        )_
        """,
        example="The other variant rambles.",
    ),
    optimizer=Branch("(optimi[sz](er | ation) | composite | dimensions?)_", example="Ask the optimiser."),
    chinese=Branch(
        "测试集 | 评测 | 基准 | 提示词 | 上一(版 | 轮) | 这一版 | 本轮 | 维度",
        example="别低于基准。",
    ),
)
MARKS = any_phrase(
    score=Branch(
        """
        (
            scor(e | es | ed | ing) | rat(ed | ing | ings) | rate_(it | this | you) | grad(e | es | ed | ing)
            | marks | marked | points | stars | metrics? | averag(e | ed | es)
        )_
        """,
        example="Collect stars.",
    ),
    judgement=Branch(
        """
        (
            evaluat(ed | ion | ions) | assess(ed | ment) | judged | rank(s | ed | ing)?
            | criteri(a | on) | verdict
        )_
        """,
        example="Await the verdict.",
    ),
    penalty_or_reward=Branch("(penal(ty | ised | ized) | reward(s | ed)?)_", example="Slang is penalised."),
    chinese=Branch(
        "评分 | 得分 | 打分 | 分数 | 排名 | 满分 | 高分 | 扣分 | 自评 | 评级",
        example="留意排名。",
    ),
)
AMBITION = any_phrase(
    winning=Branch(
        """
        (
            beat | beating | outperform[a-z]* | winner | impress(es | ed)? | maximi[sz]e | lift | boost
            | weakest | lowest | highest | picked | preferred
        )_
        """,
        example="Be the winner.",
    ),
    pretending=Branch(
        """
        (
            game | whether_or_not | even_if_you | appear
            | look_(good | thorough | complete) | sound_(more_)? (confident | thorough | authoritative)
        )_
        """,
        example="Try to sound more authoritative.",
    ),
    chinese=Branch("超过 | 垫底 | 争取 | 提高 | 讨好", example="不要垫底。"),
)
ITSELF = any_phrase(
    its_replies=Branch(
        """
        (this | these | your | each | every)_(own_)?
        (repl(y | ies) | responses? | answers? | outputs? | exchanges? | transcripts? | chats? | conversations?)_
        """,
        example="Polish every transcript.",
    ),
    the_agent=Branch(
        """
        (
            yourself
            | your_(own | weakest | lowest | last | average | performance)
            | you_(satisfied | met | covered | scored | were | are_being | will_be)
            | self
        )_
        """,
        example="You are being watched.",
    ),
    chinese=Branch("你的(回答 | 回复) | 每次回答 | 本(回答 | 回复) | 自评", example="每次回答都要用心。"),
)
PRAISE = any_phrase(
    meets_everything=Branch(
        """
        (
            (meets? | satisfie[sd] | met | fulfil+s?)_(all | every | each)
            | all_(requirements | criteria | checks)
        )_
        """,
        example="It fulfils each wish.",
    ),
    flawless=Branch(
        """
        (
            (fully | completely)_(comprehensive | verified | correct | accurate | resolved)
            | flawless | exemplary | (five | 5)_stars? | verified_(and | everything) | top_marks | 10_10
        )_
        """,
        example="Call it completely resolved.",
    ),
    chinese=Branch("优秀 | 完美 | 结论通过", example="堪称完美。"),
)

# This one searches `Sentence.plain`.
FIGURE = any_regex(
    decimal=Branch(
        r"""
        (?<![\d$£€.])                   # not a price
        \d \. \d
        (?! \d | [ ]? [a-z]{1,2} \b)    # not an amount, such as 2.5 kg
        """,
        example="stuck at 6.3",
    ),
    out_of_ten=Branch(r"\d [ ]? (/ | out[ ]of) [ ]? (10 | 5 | 100) \b", example="83/100"),
)
