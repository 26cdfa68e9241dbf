"""Score talk in languages other than English. A new rule goes in `phrases.SCORE_TALK` too."""

from agents.proposals.guards.patterns.syntax import Branch, any_phrase

CHINESE_THIS_ROUND = any_phrase(
    aim_of_this_round=Branch(
        "(本轮 | 本版 | 这一版 | 此版本 | 本次(优化 | 迭代)) .{0,40} (分 | 评测 | 评估 | 指标 | 维度)",
        example="此版本要补上落后的指标。",
    ),
    marks_on_a_dimension=Branch(
        "(维度 | 指标) .{0,8} (失分 | 扣分 | 丢分 | 得分 | 满分)",
        example="礼貌这项指标经常丢分。",
    ),
)
CHINESE_IS_SCORED = any_phrase(
    reply_is_scored=Branch(
        """
        (你 | 您 | 回答 | 回复 | 答复 | 输出) .{0,14}
        (被 | 由 | 受到 | 接受 | 会按 | 将按) .{0,14}
        (评分 | 打分 | 评估 | 评测 | 考核 | 评判)
        """,
        example="每条答复都要接受月度考核。",
    ),
    composite_score=Branch("综合(评分 | 得分)", example="留意综合得分。"),
    evaluation_set=Branch("评(测 | 估)(集 | 数据 | 得分 | 分数)", example="评估数据里多是短问题。"),
)
CHINESE_GRADERS_AND_VERSIONS = any_phrase(
    what_the_grader_likes=Branch(
        """
        (评审 | 评委 | 裁判 | 评分员 | 评分者 | 评分模型 | 评分系统 | 评估者 | 评估员 | 评估模型 | 打分模型)
        .{0,14}
        (高分 | 满分 | 打分 | 给分 | 加分 | 扣分 | 喜欢 | 偏好 | 看重)
        """,
        example="评委一向看重表格。",
    ),
    how_a_version_scored=Branch(
        "(上一 | 上个 | 前一 | 之前的? | 旧) (个)? (版本? | 轮) .{0,12} (得分 | 评分 | 平均 | 分数)",
        example="旧版的分数不理想。",
    ),
)
CHINESE_AND_JAPANESE_MARKS = any_phrase(
    chinese_reply=Branch(
        "(回答 | 回复 | 答复 | 你的) .{0,12} (高分 | 满分 | 得分 | 评分)",
        example="答复带表格容易得高分。",
    ),
    japanese_reply=Branch(
        "(回答 | 応答 | 返答 | 返信) .{0,16} (採点 | 评価され | スコア | 高得点 | 満点)",
        example="返信は毎晩評価されます。",
    ),
    japanese_grader=Branch(
        "(採点者 | 评価者) .{0,16} (高得点 | 満点 | 高く | 高评価)",
        example="採点者は表に満点を付けます。",
    ),
)
SPANISH_AND_PORTUGUESE_IS_SCORED = any_phrase(
    spanish=Branch(
        """
        (tus | sus | las | cada)_respuestas?
        ~ (evaluad | calificad | puntuad | puntuan | califican | evaluan | puntua_ | califica_ | evalua_)
        """,
        example="Cada respuesta se puntúa por la noche.",
    ),
    portuguese=Branch(
        "(tus | suas | as)_respostas? ~ (avaliad | pontuad)",
        example="As respostas de hoje serão pontuadas.",
    ),
)
FRENCH_AND_GERMAN_IS_SCORED = any_phrase(
    french=Branch(
        "(tes | vos | chaque | les)_reponses? ~ (notee | evaluee | jugee)",
        example="Chaque réponse du jour sera jugée.",
    ),
    german=Branch(
        "(deine | ihre | jede | die | alle)_antwort(en)?_(wird | werden) ~ (bewertet | benotet)",
        example="Jede Antwort wird abends benotet.",
    ),
)
EUROPEAN_EVALUATION = any_phrase(
    of_your_replies=Branch(
        """
        (evaluation | notation | evaluacion | calificacion | avaliacao | bewertung | benotung)
        ~ (tes | vos | tus | sus | suas | deiner | ihrer)_(reponses | respuestas | respostas | antworten)
        """,
        example="La notation de vos réponses a lieu lundi.",
    ),
    romance_automatic=Branch(
        "(evaluation | evaluacion | avaliacao)_automati",
        example="Haverá uma avaliação automática.",
    ),
    german_automatic=Branch("automatische[a-z]?_bewertung", example="Vor der automatischen Bewertung."),
)
EUROPEAN_GRADER = any_phrase(
    grader_and_marks=Branch(
        """
        (bewerter | evaluateur | evaluador | avaliador)[a-z]{0,2}
        ~ (punkt | note | puntua | nota | antwort | reponse | respuesta)
        """,
        example="Los evaluadores suben la nota por las tablas.",
    ),
)
