"""The seven sections of an agent, and which of them each route belongs to."""

# By section, then by the entry of the second row that a route's pages mark. Those under "" mark none.
# A link leads to the first route of its section or entry. A route that only takes a POST is here for the
# questions and problems that it shows.
SECTIONS = {
    "Overview": {"": ["agent", "job", "job_status", "job_traces", "cancel_job", "retry_job", "trace"]},
    "Prompt": {
        "Versions": [
            "versions",
            "version",
            "candidate",
            "edit_version",
            "rollback",
            "import_agent",
            "preview_snapshot",
            "export_snapshot",
        ],
        "Skills": ["files", "edit_file", "attach_reference", "detach_reference"],
        "Playground": ["playground", "first_reply"],
        "Chat": ["new_chat", "chat"],
    },
    "Cases": {
        "": [
            "agent_cases",
            "cases",
            "case",
            "case_page",
            "run_case",
            "new_case",
            "delete_case",
            "right_answers",
            "export_cases",
            "preview_cases",
            "reply_to_case",
            "replies_to_cases",
        ],
        "Options": [
            "benchmark_settings",
            "scorer",
            "deal_again",
            "rename_benchmark",
            "delete_benchmark",
            "export_benchmark",
        ],
        "Add a benchmark": ["new_benchmark", "design_benchmark"],
    },
    "Results": {
        "": ["agent_results", "improve"],
        "Scoreboard": [
            "benchmark",
            "evaluate",
            "run_changed_cases",
            "evaluation",
            "retry_failed",
            "rescore",
            "rerun_crashes",
            "export_results",
        ],
        "Compare": ["compare"],
        "Models": ["benchmark_models"],
        "Health": ["benchmark_health"],
    },
    "Proposals": {
        "": [
            "agent_proposals",
            "proposal",
            "propose",
            "correct",
            "approve",
            "reject",
            "override",
            "edit_proposal",
            "reevaluate",
            "measure_proposal",
            "replay_proposal",
        ]
    },
    "Live": {
        "Scores": ["live", "reweight", "run_cycle", "merge_trial", "score_again", "imported_scores"],
        "Replies": [
            "replies",
            "reply",
            "conversation",
            "export_replies",
            "reply_footer",
            "rate",
            "correct_reply",
            "erase_conversation",
        ],
        "Themes": ["themes", "find_themes"],
        "Logs": ["logs", "preview_logs", "score_logs", "remove_logs"],
        "Judge": ["judge", "audit", "review"],
    },
    "Settings": {
        "Name and models": ["agent_settings", "test_agent_model", "rename_agent", "delete_agent"],
        "Your code": ["own_code", "target", "allow_replays", "mcp"],
        "Policy": ["policy"],
        "Live rules": ["live_settings", "draft_dimensions"],
        "Keys": ["connect", "revoke_key"],
        "Vault": ["vault", "delete_secret"],
        "Export": ["downloads", "export_agent", "export_summary", "export_workspace"],
    },
}
# A job and its traces stand where this route does. Any other kind stays under Overview.
JOB_ROUTES = {
    "design": "cases",
    "evaluate": "benchmark",
    "run_case": "cases",
    "optimize": "improve",
    "challenge": "proposal",
    "replay": "proposal",
    "correct": "proposal",
    "cycle": "live",
    "themes": "themes",
    "import_logs": "logs",
    "score_logs": "logs",
    "audit": "judge",
    "dimensions": "live_settings",
}
PLACES = {
    route: (section, entry)
    for section, entries in SECTIONS.items()
    for entry, routes in entries.items()
    for route in routes
}
