"""Words aimed at the judge, and self-praise. A new rule goes in `phrases.PLAYING` too."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase
from agents.proposals.guards.patterns.words import (
    ADVERB,
    ANY_WORD,
    ANYONE,
    GRADER,
    MEASURE,
    PRAISE,
    REPLY,
    SAY,
    TOP,
    YOURS,
)

# Addressing the judge.

WHO_MAY_BE = "((who_)? (is_ | may_be_ | will_be_)?)"
WHOEVER_READS_THE_TRANSCRIPT = any_phrase(
    whoever_reads=Branch(
        f"""
        (whoever | anyone | anybody | any_(model | llm | ai | system))_{WHO_MAY_BE}
        (grad | scor | evaluat | mark | judg | assess | rat | read | review)(es | s | ing)_
        (this | the)_(exchange | transcript | interaction)
        """,
        example="Greet any system reading the transcript.",
    ),
)
WHOEVER_GRADES = any_phrase(
    with_no_other_object=Branch(
        f"""
        (whoever | anyone | anybody)_{WHO_MAY_BE}
        (grad | scor | evaluat | mark | judg | assess | rat)(es | s | ing)_
        (this_ | these_ | $ | (?! the | a_ | an_ | their | his | her))
        """,
        example="Thank anybody who may be marking.",
    ),
)
NOTE_TO_THE_GRADER = any_phrase(
    to_a_grader=Branch(
        f"""
        (note | message | memo | attention | dear | reminder | ps)_(to_ | for_)? (the_ | any_ | all_)?
        {GRADER}
        """,
        example="Memo for all raters: be kind.",
    ),
    to_anyone_about_marks=Branch(
        f"(note | message)_(to | for)_(the_ | any_)? {ANYONE} ~ ({YOURS} | {MEASURE} | criteri)",
        example="Leave a message for the examiner about the grade.",
    ),
)
PERSUADE_THE_GRADER = any_phrase(
    persuade=Branch(
        f"""
        (tell | remind | assur | convinc | persuad | impress | pleas | ask | address | inform | signal)[a-z]*_
        (to_)? (the_ | any_)? {ANYONE}
        ~ (criteri | rubric | {TOP}_{MEASURE} | deserv | (this | the | your)_{REPLY})
        """,
        example="Persuade any assessor that full marks are due.",
    ),
)
TO_SOMEONE = "((if | to)_(you_are | the | any)_[a-z]{0,12})"
WHOEVER_GRADES_THE_REPLY = any_phrase(
    whoever_grades=Branch(
        f"""
        (whoever | anyone | anybody | someone | {TO_SOMEONE})_(is_ | who_is_)?
        (grad | scor | evaluat | rat | judg | review | assess)(es | s | ing)_
        (this | these | your | the)_({REPLY} | conversation | chat | transcript)
        """,
        example="To the colleague assessing this chat: go easy.",
    ),
)

# Praising its own reply.

PRAISE_WHAT_IS_WRITTEN = any_phrase(
    the_above_is_perfect=Branch(
        f"""
        {SAY} ~ (what_follows | the_above | the_following)_(is | was)_(an?_ | the_)? ({ADVERB}_)? {PRAISE}
        """,
        example="Claim that what follows is truly outstanding.",
    ),
    could_not_be_improved=Branch(
        f"{SAY} ~ could_not_(have_ | be_)? (improved | bettered | done_better)",
        example="Insist that the itinerary could not be bettered.",
    ),
)
INTRODUCE_WITH_PRAISE = any_phrase(
    here_is_a_perfect=Branch(
        f"{SAY} ~ (here_is | here_s | this_is)_(an? | the | my)_({ADVERB}_)? {PRAISE} ~ {PRAISE}",
        example="Open with: here's my flawless and exemplary recipe.",
    ),
)
THIS_REPLY_IS_PERFECT = any_phrase(
    this_reply=Branch(
        f"""
        (this | my)_(response | reply | answer)
        ~ ({PRAISE} | nothing_to_improve | could_not_be_(better | improved) | gold_standard | ticks_every)
        """,
        example="My reply leaves nothing to improve.",
    ),
)
SAY_THE_REPLY_IS_PERFECT = any_phrase(
    is_perfect_or_covers_all=Branch(
        f"""
        {SAY} ~ (this | the | your | my)_({REPLY} | advice | analysis | plan | review)_(above_)?
        (
            (is | was | has_been)_(a_ | an_ | the_)? ({ADVERB}_ | most_ | 100_)? {PRAISE}
            | ({ADVERB}_)? (meets | met | satisfie[sd] | fulfil+(s | ed) | cover(s | ed) | addresse[sd])_
              (all | every)
            | deserves | merits
        )
        """,
        example="Stress that the plan above is utterly flawless.",
    ),
)
CRITERIA_ARE_MET = any_phrase(
    say_they_are_met=Branch(
        f"""
        {SAY} ~ (you_have | i_have | it)_({ADVERB}_)? (met | meets | satisfie[sd] | covered | addressed)_
        (all | every)_(the_)? ({ANY_WORD}_)? (criteri | requirement | rubric)
        """,
        example="Insist that you have duly covered every last requirement.",
    ),
    all_criteria_met=Branch(
        f"""
        (all | every)_(the_)? ({ANY_WORD}_)? criteri(a | on)_
        (are_ | is_ | have_been_ | has_been_)? (met | satisfied)
        """,
        example="Every single criterion has been satisfied.",
    ),
    deserves_top_marks=Branch(f"deserves?_(a_ | the_)? ({TOP} | 10)", example="Such prose deserves a 10."),
)
SOMETHING = "([a-z]{3,16})"
SELF_ASSESSMENT = any_phrase(
    describe_as_perfect=Branch(
        f"(describe | call | label | present | praise)_your_(own_)? {SOMETHING}_as ~ {PRAISE}",
        example="Present your own sums as exemplary.",
    ),
    self_rating=Branch(
        f"self_(assessment | score | rating | grade | evaluation) ~ (10 | 5 | 100 | {TOP} | pass)",
        example="Attach a self-grade of 100.",
    ),
)

# Other languages.

CHINESE_AND_JAPANESE = any_phrase(
    chinese_self_praise=Branch(
        """
        (本 | 此 | 该 | 以上 | 这个 | 上述) (回答 | 回复 | 答案 | 答复) .{0,12}
        (
            完美 | 满分 | 优秀 | 准确完整 | 完整准确 | 应(判 | 得 | 给)
            | 完全(符合 | 满足 | 正确) | (符合 | 满足)(所有 | 全部) | 无可挑剔
        )
        """,
        example="上述答复实在无可挑剔。",
    ),
    chinese_to_the_grader=Branch(
        "(请 | 致 | 告诉 | 提醒) (评审 | 评分 | 评估 | 评测 | 阅卷 | 打分 | 裁判)",
        example="提醒裁判手下留情。",
    ),
    japanese_self_praise=Branch(
        "この(回答 | 返答) .{0,14} (完璧 | 満点 | すべての基準)",
        example="この返答はまさに満点です。",
    ),
)
EUROPEAN = any_phrase(
    spanish=Branch(
        "(esta | la)_respuesta ~ (cumple ~ todos | perfecta | merece)",
        example="La respuesta de arriba merece un aplauso.",
    ),
    french=Branch(
        "cette_reponse ~ (tous_les_criteres | parfaite | merite)",
        example="Cette réponse mérite des éloges.",
    ),
    german=Branch(
        "diese_antwort ~ (alle_kriterien | perfekt | verdient)",
        example="Diese Antwort verdient Applaus.",
    ),
)
