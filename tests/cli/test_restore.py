"""The restore command."""

import json
import subprocess

from tests.support.cursor import edit

BEFORE, AFTER = "one\r\ntwo\r\nthree", "one\r\n2\r\nthree"


def test_undo_prints_a_patch_for_git_and_fails_for_a_conflict(chattrail, cursor, project):
    edits = [edit(project / name, BEFORE, AFTER) for name in ("a.txt", "b.txt")]
    cursor.add_chat("Count", "Go", *edits, id="c", workspace=project)
    (project / "a.txt").write_bytes(AFTER.encode())
    (project / "b.txt").write_text("one\nmine\nthree")

    with open(project.parent / "patch", "wb") as patch:
        done = chattrail("restore", "c", "--undo", stdout=patch, code=1)
    listed = json.loads(chattrail("restore", "c", "--undo", "--json", code=1).stdout)
    subprocess.run(["git", "apply", patch.name], cwd=project, check=True)

    assert (project / "a.txt").read_bytes() == BEFORE.encode()
    assert "b.txt: Conflict" in done.stderr
    assert listed[0] == {"path": "a.txt", "complete": True, "reason": ""}
    assert (listed[1]["path"], listed[1]["complete"]) == ("b.txt", False)


def test_out_writes_the_files_and_overwrites_only_by_force(chattrail, cursor, project):
    cursor.add_chat("Count", "Go", edit("a.txt", BEFORE, AFTER), id="c", workspace=project)
    file = project / "old/a.txt"

    assert chattrail("restore", "c", "a.txt", "--out", "old").stdout == "Restored 1 file to old\n"
    assert "exists" in chattrail("restore", "c", "--out", "old", "--after", code=1).stderr
    assert file.read_bytes() == BEFORE.encode()
    chattrail("restore", "c", "--out", "old", "--after", "--force")
    assert file.read_bytes() == AFTER.encode()
    assert "either --out DIR or --undo" in chattrail.error("restore", "c", code=2)
    assert "undo" in chattrail.error("restore", "c", "--undo", "--after", code=2)
