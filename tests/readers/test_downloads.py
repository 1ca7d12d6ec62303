"""Downloads from a server on loopback."""

import gzip
import hashlib
import http.server
import sys
import threading

import pytest

from lab import free_port, process


@pytest.fixture
def served(lab):
    """The study's files, pinned. Each of `lab.answers` spoils one answer for the counts."""
    files = {"samples.csv": (lab.folder / "samples.csv").read_bytes()}
    files["counts.tsv.gz"] = gzip.compress((lab.folder / "counts.tsv").read_bytes())

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            body = files[self.path[1:]]
            answer = lab.answers.pop(0) if lab.answers and "counts" in self.path else None
            self.send_response(503 if answer == "busy" else 200)
            if answer == "encoded":
                self.send_header("Content-Encoding", "gzip")
            self.end_headers()
            spoiled = {"page": b"<!DOCTYPE html><p>Sign in", "short": body[:999]}
            self.wfile.write((spoiled | {"reissued": gzip.compress(b"gene\ta\n")}).get(answer, body))

        def log_message(self, *_):
            pass

    server = http.server.ThreadingHTTPServer(("127.0.0.1", 0), Handler)
    threading.Thread(target=server.serve_forever, daemon=True).start()
    lab.answers, lab.target = [], lab.folder / "downloads"
    lab.study["omics"]["files"] = ["counts.tsv.gz"]
    lab.study["pins"] = [
        {"file": name, "url": f"http://127.0.0.1:{server.server_port}/{name}", "bytes": len(body)}
        | {"sha256": hashlib.sha256(body).hexdigest()}
        for name, body in files.items()
    ]
    lab.save()
    yield lab
    server.shutdown()
    server.server_close()


@pytest.mark.parametrize(
    ("answer", "more", "cause"),
    [
        ("page", [], "a web page"),
        ("page", ["pins=ignore"], "a web page"),
        ("short", ["pins=ignore"], "cut short"),
        ("reissued", [], "found    SHA-256"),
        ("busy", [], "503"),
    ],
)
def test_a_bad_download_is_not_kept_and_is_fetched_again(served, answer, more, cause):
    """D1 and D2."""
    served.answers += [answer] * 3
    assert cause in served("fetch", f"data_dir={served.target}", *more, fails=True)
    assert [path.name for path in served.target.iterdir()] == ["samples.csv"]
    assert "All match" in served("fetch", f"data_dir={served.target}")


@pytest.mark.parametrize("answer", ["encoded", "busy"])
def test_an_encoded_file_or_one_busy_answer_does_no_harm(served, answer):
    """D2."""
    served.answers.append(answer)
    assert "All match" in served("fetch", f"data_dir={served.target}")
    assert not served.answers


def test_a_reissued_file_is_kept_when_pins_are_ignored(served):
    served.answers.append("reissued")
    assert "differ from the pins" in served("fetch", f"data_dir={served.target}", "pins=ignore")


def test_no_server_gives_the_addresses(served):
    for pin in served.study["pins"]:
        pin["url"] = f"http://127.0.0.1:{free_port()}/{pin['file']}"
    served.save()
    said = served("fetch", f"data_dir={served.target}", fails=True)
    assert all(text in said for text in (*(pin["url"] for pin in served.study["pins"]), str(served.target)))


def test_analysis_py_keeps_no_bad_download_either(served, tmp_path_factory):
    """D1."""
    served("run", "open_external=true")
    script, folder = served.outputs / "submission/analysis.py", tmp_path_factory.mktemp("reviewer")
    words = [sys.executable, script, "--data", folder, "--out", folder]
    served.answers += ["page"] * 3
    assert "SHA256 hash of downloaded file" in process(*words, fails=True)
    assert [path.name for path in folder.iterdir()] == ["samples.csv"]
    served.answers += ["busy", "encoded"]
    process(*words)
    assert (folder / "result.md").read_bytes() == served.submission["result.md"]
