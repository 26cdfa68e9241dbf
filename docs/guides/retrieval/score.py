def score(run):
    if run["expected"].lower() in run["reply"].lower():
        return True
    found = run["steps"][-1]["result"]
    return {"score": 0, "feedback": f"The search found the article on {found}."}
