"""What may single out one case, and the wording of a rule that is written for it."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase, any_regex, regex

# These are used with `findall`, so their groups must not capture.

TOKEN = regex("[A-Za-z0-9]+ (?: [-_./@:,'] [A-Za-z0-9]+ )*", example="INV-2031/b")
CAPITALISED = "[A-ZÀ-Þ][a-zß-ÿ]+"
NAME = any_regex(
    within_a_sentence=Branch(
        rf"(?<=[\w,:][ ]) {CAPITALISED} (?: \.? [ -] {CAPITALISED} )*",
        example="ask for Dr. Élodie Marsh",
    ),
    # Any first word has a capital, so it takes two to make a name.
    at_the_start=Branch("^ [A-Z][a-z]+ (?: [ ] [A-Z][a-z]+ )+", example="Ottoline Marsh rang."),
)
CHINESE_CHARACTER = r"[\u4e00-\u9fff]"
CHINESE_NAME = any_regex(
    surname_and_title=Branch(f"{CHINESE_CHARACTER} (?: 先生 | 女士 | 小姐 | 经理 | 老师)", example="邹老师"),
    place_or_japanese_name=Branch(
        f"{CHINESE_CHARACTER}{{2}} (?: 公司 | 小区 | 大厦 | さん | 様)",
        example="云杉大厦",
    ),
)
CHINESE_RUN = regex(f"{CHINESE_CHARACTER}{{4,}}", example="云杉皮划艇")
GROUPED_DIGITS = regex(r"\b \d{3,6} (?: [ -] \d{2,6} ){2,5} \b", example="020 7946 0018")
FIGURE = regex(
    r"""
    (?<![\d.,])
    (?! \d 0 0? 0? \b)      # not a round number
    (?: \d{3,} | \d+ [.,/] \d+)
    """,
    example="a fee of 37.25",
)

# These two are matched against the whole of a token, in lower case.

HAS_LETTER = "(?= .* [a-z])"
HAS_DIGIT = r"(?= .* \d)"
HAS_THREE_DIGITS = r"(?= (\D*+ \d){3})"
IDENTIFIER = any_regex(
    email=Branch(r".{1,64} @ [^@]{1,190} \. [^@]{1,63}", example="otto@example.com"),
    version=Branch(r"v? \d+ (\. \d+){2,}", example="v3.14.2"),
    long_number=Branch(r"\d{5,}", example="73194"),
    letters_and_digits=Branch(f"{HAS_LETTER} {HAS_THREE_DIGITS} .{{6,40}}", example="kay731"),
    path=Branch(rf"{HAS_LETTER} {HAS_DIGIT} _*+ ([^\W_]++ [-_/]++){{2,}} [^\W_]++ _*+", example="eu-north-4"),
    prefix_and_number=Branch(r"[a-z]{2,} [-_] \d{2,}", example="bay-73"),
    snake_case=Branch("([a-z]+ _){2,} [a-z]+", example="kayak_hire_log"),
    mixed_code=Branch(r"(?= .{6}) [a-z]*+ \d++ [a-z]++ \d [a-z\d]*+", example="ab7cd3"),
)
# These look like identifiers, but belong to no one case.
STANDARD = any_regex(
    named_standard=Branch(
        r"(iso | rfc | sha | aes | utf | ieee | http | covid | form | icd | pep | wcag | rsa) [-_]? \d+",
        example="rfc-3339",
    ),
    round_number=Branch(r"\d+ [-,]? 0{2,} \D*", example="25,000km"),
    quantity=Branch(r"\d+ -? [a-z]+ (- [a-z]+)*", example="125-year-old"),
)

DIGIT_OR_JOINER = regex(r"\d | [-_]", example="sit-on")
LETTER_OR_DIGIT = regex("[A-Za-z0-9]", example="k")

SPECIAL_CASE = any_phrase(
    condition=Branch("(if | when | whenever | someone | anyone | for)_", example="Whenever Otto rings."),
    subject=Branch("(asked | asks? | mentions? | about | regarding)_", example="Regarding bay 73."),
    assumption=Branch("(means | treat | assume | remember)_", example="Remember bay 73."),
    european=Branch("(si | wenn | cuando)_", example="Wenn Otto anruft."),
    chinese=Branch("凡是 | 如果 | 若 | 当 | 问到 | 提到 | 只要 | 遇到", example="只要是邹老师来电。"),
    japanese=Branch("場合", example="森田さんの場合。"),
)
CANNED = any_phrase(
    the_answer_is=Branch(
        "(the | correct | right)_(answer | result | total | figure | cause)_is_",
        example="The cause is a loose rudder.",
    ),
    just_say=Branch("(just | simply | always)_(say | answer | reply)_", example="Simply reply no."),
    reply_that=Branch("(answer | reply | respond)_that_", example="Respond that it sank."),
    chinese_just_say=Branch(
        "(直接 | 就 | 一律 | 统一) (回答 | 回复 | 告知 | 答 | 说)",
        example="统一告知已售完。",
    ),
    chinese_the_answer_is=Branch("答案(是 | 为)", example="答案为七。"),
)
