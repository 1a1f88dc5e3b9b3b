"""Those who came by the plugin or the pi package are told once how to choose a model, and the command works."""

import os
import re

from support.checkout import copy_checkout, give_python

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
