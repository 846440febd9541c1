"""What every release's sample has in common. Its keys protect nothing but the sample."""

KEY = "the secret key of the released samples, which is no secret at all"
MODEL_KEY = "sample-model-key"
SECRET = "sample-weather-secret"


def seen_through(api):
    """All that the studio holds, as the API answers by path."""
    answers = {}

    def get(path):
        answers[path] = api.get(f"/api/v1{path}").raise_for_status().json()
        return answers[path]

    for path in ("/threads", "/memory", "/audit"):
        get(path)
    for listed in get("/teams")["items"]:
        team = f"/teams/{listed['id']}"
        get(f"{team}/versions/1")
        if listed["observed"]:
            continue
        for part in ("shares", "cases"):
            get(f"{team}/{part}")
        for evaluation in get(f"{team}/evals")["items"]:
            get(f"/evals/{evaluation['id']}")
    for run in (f"/runs/{run['id']}" for run in get("/runs")["items"]):
        get(f"{run}/reviews")
        for event in get(f"{run}/events")["events"]:
            if event["type"] == "model_called":
                get(f"{run}/requests/{event['seq']}")
    return answers
