"""Those who came by the plugin or the pi package are told once how to choose a model, and the command works."""

import os
import re

from support.checkout import copy_checkout, give_python
from support.home import wait_for

INVITED = "has no model yet"


def test_a_package_user_is_told_once_on_screen_of_a_command_that_works(bare_lab):
    lab, home = bare_lab, bare_lab.home
    give_python(home)
    home.env["PATH"] = os.pathsep.join(part for part in home.env["PATH"].split(os.pathsep) if "/.local/" not in part)
    lab.run("pi", "install", copy_checkout(home.path / "the source"))
    lab.ask("pi", "hello")
    home.run("wait", "--timeout", "280")
    assert INVITED not in lab.run("pi", "-p", "hello from a script")

    told = []
    for _ in range(2):
        session = lab.session("pi")
        assert INVITED not in session.say("hello again")
        session.close()
        told.append(session.told())
    assert [text.count(INVITED) for text in told] == [1, 0]
    assert not lab.model.side_jobs

    [command] = re.findall(r"in a terminal: (.*)", told[0])
    assert "`pi` login (mock/m) will get" in lab.run("sh", "-c", f"{command} --model pi")


def test_a_plugin_user_is_told_in_the_terminal_and_not_in_a_headless_run(bare_lab):
    lab = bare_lab
    give_python(lab.home)
    lab.run("claude", "plugin", "marketplace", "add", copy_checkout(lab.home.path / "the source"))
    lab.run("claude", "plugin", "install", "subconscious@fff-subconscious")
    lab.ask("claude", "hello")
    lab.home.run("wait", "--timeout", "280")
    headless = lab.session("claude")
    assert INVITED not in headless.say("hello from a script") + headless.told()
    headless.close()

    terminal = lab.terminal("claude")
    terminal.expect(INVITED)
    terminal.type("hello from a person")
    wait_for(lambda: "hello from a person" in lab.sent())
    assert INVITED not in lab.sent()
    assert "`claude` login (haiku) will get" in lab.run("subconscious", "install", "--model", "claude")
