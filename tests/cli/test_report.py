"""The report, as headless Chromium shows it."""

import html
import json
import os
import re
import shutil
import subprocess

import pytest

CHROMIUM = shutil.which("chromium") or shutil.which("chromium-browser")
FLAGS = (
    "--headless --disable-gpu --disable-quic --no-first-run --disable-background-networking "
    "--disable-component-update --disable-sync"
)
MARKUP = "</p></script><img src=x.png onerror=\"document.title='ran'\"><script>document.title='ran'</script> $x &amp;"
PROBE = """<script>
const shown = () => [...document.querySelectorAll("article")].filter((c) => c.offsetHeight).map((c) => c.innerText);
const facts = {all: shown(), title: document.title, charts: document.querySelectorAll("svg:has(rect)").length};
facts.loading = document.querySelectorAll("[src], [href], iframe, object").length;
facts.loaded = performance.getEntriesByType("resource").length;
const box = document.getElementById("filter");
box.value = " NIGHTLY narwhal";
box.dispatchEvent(new Event("input"));
facts.filtered = shown();
document.body.textContent = "FACTS" + JSON.stringify(facts) + "FACTS";
</script>"""


@pytest.mark.skipif(not CHROMIUM, reason="chromium is not on PATH")
def test_stored_markup_stays_text_the_filter_works_and_nothing_is_fetched(home, model):
    home.run("remember", f"The quokka gateway rejects walrus payloads like {MARKUP}")
    home.run("remember", "Narwhal builds run nightly.")
    home.session("Please tidy up the changelog for the next release.", "Done.").end()
    assert home.session(id="<b>bold").prompt("why does the quokka gateway reject walrus payloads?")
    home.run("report", "--output", page := home.path / "my report.html")
    text = page.read_text()
    assert "default-src 'none'" in text and not re.search(r"https?:|url\(|@import", text)
    page.write_text(text + PROBE)
    command = [CHROMIUM, *FLAGS.split(), f"--user-data-dir={home.path}/browser", "--dump-dom", page.as_uri()]
    command += ["--no-sandbox"] * (os.geteuid() == 0)
    dom = subprocess.run(command, env=home.env, capture_output=True, text=True, timeout=120, check=True).stdout
    facts = json.loads(html.unescape(dom.split("FACTS")[1]))
    assert (facts["title"], facts["loading"], facts["loaded"], facts["charts"]) == ("subconscious report", 0, 0, 3)
    assert sum(MARKUP in card for card in facts["all"]) == 2 and "session <b>bold" in facts["all"][-1]
    assert len(facts["filtered"]) == 1 and "Narwhal" in facts["filtered"][0]


def test_an_empty_store_gives_a_private_page_and_a_folder_is_refused(home):
    home.run("report")
    assert "None yet." in (page := home.data / "report.html").read_text() and page.stat().st_mode & 0o077 == 0
    assert "not a plain file" in home.run("report", "--output", home.path, check=False).stderr


def test_dates_are_the_users_own_days(home):
    (path := home.data / "memories/rule.md").parent.mkdir(parents=True, exist_ok=True)
    path.write_text("---\nglobal: true\ndate: 2026-03-02T03:00:00Z\n---\nBe brief.")
    home.env["TZ"] = "PST8"
    home.run("report", "--output", page := home.path / "report.html")
    assert "2026-03-01 · all projects" in page.read_text()
