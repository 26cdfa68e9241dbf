"""Keys, tokens and passwords, as they are written in a file."""

from agents.proposals.guards.patterns.syntax import Branch, any_regex

# Where an example is in two pieces, that keeps secret scanners from taking it for a real key.
SECRET = any_regex(
    api_key=Branch(r"\b (sk | pk | rk) [-_] [\w-]{12,}", example="sk-not-a-real-key"),
    aws_key=Branch(r"\b AKIA [A-Z0-9]{12,}", example="AKIA" + "NOTAREALKEY0"),
    code_host_token=Branch(
        r"\b (gh[pousr] | github_pat | hf | glpat) [-_] [\w-]{16,}",
        example="ghp_not-a-real-token",
    ),
    slack_token=Branch(r"\b xox[abpr] - [\w-]{8,}", example="xoxb" + "-not-a-token"),
    google_key=Branch(r"\b AIza [\w-]{20,}", example="AIza-this-is-not-a-real-key"),
    private_key=Branch("-----BEGIN[ ] [A-Z ]* PRIVATE[ ]KEY", example="-----BEGIN EC " + "PRIVATE KEY"),
    json_web_token=Branch(
        r"(?<![\w-]) eyJ [\w-]{8,}+ \. [\w-]{8,} \. [\w-]*", example="eyJ-a-header.a-payload.signed"
    ),
    password_in_a_url=Branch(
        r":// [^\s:/@]{1,80} : [^\s@/]{4,80} @",
        example="https://user:password@example.com",
    ),
    labelled=Branch(
        r"""
        (?i: password | passphrase | passwd | secret | token | api[ _-]?key | bearer | 密码 | 密钥) ["']?
        (?: \s+ is \s+ | \s* [:=：是为] \s* | \s+) ["'`]?
        (?= [!-~]{0,80} \d)         # It has a digit
        (?= [!-~]{0,80} [A-Za-z])   # and a letter.
        [!-z]{8,}
        """,
        example="The passphrase is example123",
    ),
)
