"""The evaluation on recorded sessions, in a repository small enough to know its figures."""

import json

from tests.benchmarks.blame_recorded import evaluate
from tests.benchmarks.recorded_sessions import BRANCH
from tests.blame.shop import BY_HAND, SHIPPING

SESSION = "5e550000-0000-4000-8000-000000000001"


def test_lines_that_the_session_did_not_type_lower_only_the_plain_recall(shop, tmp_path):
    write = {"file_path": "/home/dev/shop/src/ship.py", "content": SHIPPING}
    turns = [
        ("user", "Add shipping"),
        ("assistant", [{"type": "tool_use", "id": "a", "name": "Write", "input": write}]),
        ("user", [{"type": "tool_result", "tool_use_id": "a", "content": "Created"}]),
    ]
    common = {"sessionId": SESSION, "cwd": "/home/dev/shop", "timestamp": "2020-01-01T00:00:00Z"}
    log = (
        common | {"type": role, "uuid": f"u{n}", "message": {"role": role, "content": content}}
        for n, (role, content) in enumerate(turns)
    )
    repository = shop.repository
    repository.git("checkout", "-q", "-b", BRANCH)
    repository.write("ab/0123456789/0/full.jsonl", "".join(f"{json.dumps(r)}\n" for r in log))
    repository.write("ab/0123456789/0/metadata.json", json.dumps({"session_id": SESSION}))
    repository.git("add", "ab")
    repository.git("commit", "-q", "-m", "Checkpoint")
    repository.git("switch", "-q", "--orphan", "main")
    repository.write("src/ship.py", SHIPPING + BY_HAND)
    repository.git("add", "src/ship.py")
    repository.git("commit", "-q", "-m", "Ship\n\nEntire-Checkpoint: ab0123456789")
    (work := tmp_path / "work").mkdir()

    scores = evaluate(shop.root, work)

    assert {measure: (count[True], count.total()) for measure, count in scores.items()} == {
        "precision": (3, 3),
        "fair precision": (3, 3),
        "recall": (3, 6),
        "recall of typed lines": (3, 3),
        "older than the chat": (0, 3),
    }
