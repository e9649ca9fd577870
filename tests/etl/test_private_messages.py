import pytest
from studies import CASES, built, faults, said, write

from teamdb.etl import check
from teamdb.etl.intake.settings import Settings
from teamdb.etl.live.transcript import GrowingTranscript

FIRST, LAST = "10:00:01 From Ana to Everyone: Morning\n", "10:00:50 From Cy to Everyone: Bye\n"
PRIVATE = [
    "10:00:30 From Bo to Cy(Direct Message): secret",
    "10:00:30\t From  Bo  To  Cy (privately) : secret",
    "10:00:30 From Bo to Cy:\n\tsecret\n\n\tsecret",
    "10:00:30 From Bo to Me: secret\n12:30 lunch: secret\nsecret",
    "10:00:30 From Bo to All Smith: secret",
    "10:00:30 From Bo to Everyone's Friend: secret",
    "10:00:30 From Dr: Bo to Cy(Direct Message): secret",
    f"10:00:30 From {'Bo' * 60} to {'Cy' * 60}: secret",
    "10:00:30 Bo to Cy (Direct Message): secret",
    "10:00:30 Von Bo an Cy(Direktnachricht) : secret",
    "10:00:30 Von Bo an Cy : secret",
    "10:00:30 De Bo à Cy (Message privé) : secret",
    "10:00:30 De Bo para Cy(Mensagem direta): secret",
    "10:00:30 Bo から Cy（ダイレクトメッセージ）：secret",
    "10:00:30 从 Bo 到 Cy(私聊)：secret",
    " 10:00:30 From Bo to Cy: secret\n\tsecret",
    "10.00.30 From Bo to Cy(Direct Message): secret",
    "10:00:30From Bo to Cy(Direct Message):\n\tsecret",
    "From Bo to Cy(Direct Message): secret",
]


def test_a_direct_message_is_counted_and_loaded_only_on_request(cli, folder):
    study = CASES / "zoom-private-message/study"
    ran = cli("load", study, "--check", "--format", "json")
    assert (ran.rows[0]["utterances"], ran.rows[0]["names"]) == (3, "Ana, Cy")
    assert "1 private message is left out" in ran.err
    assert "drunk" not in ran.err
    assert cli("load", study, "--check", "--format", "json", "--private-messages").rows[0]["utterances"] == 4
    assert check(study, private_messages=True).recordings["utterances"][0] == 4
    graph = built(folder, {"a.txt": f"{FIRST}{PRIVATE[0]}", "study.toml": "private_messages = true"})
    assert (graph.utterances[1]["text"], graph.utterances[1]["addressee"]) == ("secret", "Cy")


@pytest.mark.parametrize("message", PRIVATE)
def test_no_form_of_private_message_is_read(folder, message):
    graph = built(folder, {"a.txt": f"{FIRST}{message}\n{LAST}"})
    assert said(graph) == [("Ana", 0, 0, "Morning"), ("Cy", 49, 49, "Bye")]


@pytest.mark.parametrize(
    ("line", "sender"),
    [
        ("From Bo to Hosts and panelists: hello", "Bo"),
        ("From Bo to All Panelists and Attendees: hello", "Bo"),
        ("From Bo to Everyone (in Waiting Room): hello", "Bo"),
        ("From Bo to Everyone: write to me (privately): hello", "Bo"),
        ("From Bo to go to Everyone: hello", "Bo to go"),
        ("From Bo : send it to Cy: hello", "Bo"),
        ("Von Bo an Alle : hello", "Bo"),
        ("De Bo à Tout le monde : hello", "Bo"),
        ("Bo (privat): hello", "Bo (privat)"),
        ("De Silva: hello", "De Silva"),
        ("Bo: I wrote to Cy (privately)\nFrom here to there: hello", "Bo"),
    ],
)
def test_public_messages_stay(folder, line, sender):
    _, (member, _, _, text), _ = said(built(folder, {"a.txt": f"{FIRST}10:00:30 {line}\n{LAST}"}))
    assert (member, text.endswith("hello")) == (sender, True)


def test_a_log_of_private_messages_alone_is_refused(folder):
    (fault,) = faults(folder, {"a.txt": PRIVATE[0]})
    assert fault.startswith("a.txt: the file holds only private messages")


def test_a_tables_marked_addressee_is_private_and_a_plain_one_is_not(folder):
    write(folder, {"a.csv": "speaker,time,to,text\nAna,0,Bo,Scalpel\nBo,5,Ana (Direct Message),secret\nBo,9,,Here"})
    assert [u["text"] for u in built(folder, {}).utterances] == ["Scalpel", "Here"]
    assert built(folder, {}, private_messages=True).utterances[1]["addressee"] == "Ana"


def test_a_growing_log_leaves_them_out_line_by_line(caplog):
    transcript = GrowingTranscript("a.txt", ".txt", Settings())
    log = "\n".join([PRIVATE[2], FIRST, *PRIVATE, LAST])
    rows = [row for line in log.splitlines(keepends=True) for row in transcript.add(line.encode())]
    assert [row["text"] for row in rows] == [row["text"] for row in transcript.whole()] == ["Morning", "Bye"]
    assert f"{len(PRIVATE) + 1} private messages are left out" in caplog.text
