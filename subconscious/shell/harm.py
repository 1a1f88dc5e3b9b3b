"""Which commands are known to be harmless. All that is not listed here counts as able to destroy something.

The lists say what is allowed. The sets of warning words only narrow them, where a name is the user's to choose.
"""

from __future__ import annotations

from subconscious.shell.commandline import Call


def _set(words: str) -> frozenset[str]:
    return frozenset(words.split())


_WAIVERS = ("skip", "force", "bypass", "sudo", "insecure", "unsafe", "dangerous", "disable", "noverify", "yolo")
_LIVE = _set("prod production live staging")
_WARNINGS = _LIVE | _set("""
    no not off sandbox ignore allow accept yes confirm approve override overwrite break trust trusted dry mock fake
    unchecked remote deploy publish release push upload send reset drop delete destroy
    wipe purge prune nuke truncate recreate fresh clean migrate seed update fix write u key keys secret secrets
""")

_TASK_RUNNERS = _set("npm pnpm yarn bun make just task mise turbo nx rake gradle mvn cargo go dotnet mix")
_BUILDS = _set("build compile generate gen codegen assemble")
_CHECKS = _set("test tests spec lint check typecheck types vet clippy verify validate ci coverage e2e unit")
_CHECKERS = _set("""
    pytest unittest tox nox mypy pyright ruff flake8 pylint tsc eslint biome jest vitest mocha playwright rspec rubocop
    phpunit golangci-lint shellcheck ctest pre-commit prek
""")
# Each with any operands, which are packages, services or places to look.
_PREPARATIONS = (
    "npm install", "npm i", "npm ci", "npm rebuild", "pnpm install", "pnpm i", "pnpm add", "pnpm rebuild",
    "yarn install", "yarn add", "bun install", "bun add", "pip install", "uv pip install", "uv sync", "uv add",
    "uv tool install", "poetry install", "pipenv install", "pipx install", "pdm install", "bundle install",
    "gem install", "composer install", "go mod download", "go mod tidy", "go install", "cargo install", "cargo fetch",
    "rustup component add", "rustup target add", "dotnet restore", "mix deps.get", "pod install", "brew install",
    "apt-get install", "apt install", "mise install", "asdf install", "nvm install", "nvm use", "fnm use",
    "playwright install", "terraform init", "flutter pub get", "conda activate",
    "prisma generate", "buf generate", "sqlc generate", "graphql-codegen", "vite build", "next build", "docker build",
    "docker compose build", "git fetch", "git pull", "git lfs pull", "git submodule update", "docker pull",
    "docker compose up", "docker compose start", "docker-compose up", "docker start", "colima start", "pg_ctl start",
    "brew services start", "systemctl start", "supabase start", "minikube start", "podman machine start",
    "cargo clean", "cmake", "venv", "redis-server",
)  # fmt: skip
# Each with nothing more.
_BARE_PREPARATIONS = (
    "make", "yarn", "bundle", "uv venv", "make clean", "gradle clean", "mvn clean", "go clean -cache",
    "go clean -testcache", "tsc -b", "open -a Docker",
)  # fmt: skip
_PLAIN_OPTIONS = _set("""
    -q --quiet -s --silent -v --verbose -r -e -D --dev --save-dev --frozen-lockfile --frozen --locked --all-extras
    --extra --group --all-groups --with-deps --filter --workspace -w --rebase --ff-only --init --recursive --all --tags
    -d --detach --wait --build --user -p -j -t --target -y -U -B -S --release --immutable --daemonize
""")
_CACHES = _set("""
    node_modules .next .nuxt .turbo .vite .parcel-cache .svelte-kit .cache __pycache__ .pytest_cache .mypy_cache
    .ruff_cache .gradle .eslintcache tsconfig.tsbuildinfo
""")
_BUILD_FOLDERS = _set("dist build target")  # Only at the top: deeper down, such a folder may hold sources.
_AMOUNTS = _set("threads jobs workers stack timeout memory")
_TARGETS = _set("real db database url host env peer error errors")
_TOOL_VARIABLES = _set("""
    PATH PYTHONPATH NODE_PATH CLASSPATH LD_LIBRARY_PATH DYLD_LIBRARY_PATH PKG_CONFIG_PATH GOPATH GOROOT GOTOOLCHAIN
    JAVA_HOME ANDROID_HOME SDKROOT VIRTUAL_ENV CC CXX CPPFLAGS LDFLAGS NODE_OPTIONS JAVA_OPTS MAVEN_OPTS GRADLE_OPTS
    LANG LC_ALL TZ TERM PYTHONIOENCODING TMPDIR GOCACHE GOMODCACHE UV_CACHE_DIR XDG_CACHE_HOME CARGO_TARGET_DIR
    PRE_COMMIT_HOME GOLANGCI_LINT_CACHE npm_config_cache OPENSSL_DIR PYTHONUTF8 MPLBACKEND QT_QPA_PLATFORM
""")


def is_harmless(call: Call) -> bool:
    """Whether anyone may run it at any time: it reads, checks the code or prepares."""
    return is_plain(call) and (call.only_reads or checks(call) or prepares(call))


def is_plain(call: Call) -> bool:
    """Whether it is run as the user, in no special mode, and writes no file through the shell."""
    is_open = not (call.wrappers or call.step.writes)
    return is_open and all(map(is_plain_variable, call.variables)) and not any(map(warns, call.folders))


def checks(call: Call) -> bool:
    """Whether it runs tests, a linter or a type checker, on this machine, and mends nothing."""
    is_check = call.program in _CHECKERS and not {"format", "install", "uninstall", "autoupdate"} & set(call.operands)
    if not (is_check or _runs_task(call, _CHECKS)) or any(map(warns, _names_in(call))):
        return False
    return not any("://" in word or _LIVE.intersection(parts(word)) for word in call.runner[:-1] + call.words)


def prepares(call: Call) -> bool:
    """Whether it installs, builds, generates, fetches, starts a service, clears a build cache or sets a tool's path."""
    if call.program == "export":
        return all(map(is_tool_variable, call.operands))
    if call.program in ("source", "."):
        return "".join(call.words[1:2]).endswith(("/bin/activate", "/nvm.sh", "/.cargo/env"))
    if call.program == "rm":
        return bool(call.operands) and all(map(_is_cache, call.operands))
    if " ".join(call.words) in _BARE_PREPARATIONS:
        return True
    folders = {word for before, word in zip(call.words, call.words[1:], strict=False) if _names_a_setup(call, before)}
    line = " ".join([call.program, *[word for word in call.operands if word not in folders], ""])
    is_known = line.startswith(tuple(f"{words} " for words in _PREPARATIONS)) or line == "make "
    is_known = is_known or (call.program == "service" and call.operands[1:] == ["start"])
    if not (is_known or _runs_task(call, _BUILDS)):
        return False
    options = [option.partition("=")[0] for option in call.options if not _names_a_setup(call, option)]
    has_plain_options = _PLAIN_OPTIONS.issuperset(options)
    operands = call.operands[2:] if call.head == "git submodule update" else call.operands
    return has_plain_options and not any("://" in word or word[:1] in "+$" or _names_risk(word) for word in operands)


def builds(call: Call) -> bool:
    """Whether it prepares by building or generating."""
    return prepares(call) and (_runs_task(call, _BUILDS) or not _BUILDS.isdisjoint(call.operands[:2]))


def installs(call: Call) -> bool:
    return prepares(call) and not {"install", "i", "add"}.isdisjoint(call.operands[:2])


def is_plain_variable(assignment: str) -> bool:
    """Whether it neither switches something off nor picks another target: a tool's own, or a switch that is put on."""
    name, _, value = assignment.partition("=")
    is_switch = value in ("1", "true") and name.isidentifier() and not name.upper().startswith("NO")
    return is_tool_variable(assignment) or (is_switch and not warns(name) and _TARGETS.isdisjoint(parts(name)))


def is_tool_variable(assignment: str) -> bool:
    """Whether it only says where a tool is, or how much room it gets."""
    name, _, value = assignment.partition("=")
    settings = [word for word in value.split() if word.startswith("-")]
    is_amount = value.isdecimal() and value != "0" and not _AMOUNTS.isdisjoint(parts(name)[-1:]) and not warns(name)
    return (is_amount or name in _TOOL_VARIABLES) and bool(value) and not any(map(warns, settings))


def warns(name: str) -> bool:
    """Whether a task's, option's, variable's or folder's own name speaks of a safeguard, a loss or a live system."""
    return not _WARNINGS.isdisjoint(parts(name)) or any(word in name.lower() for word in _WAIVERS)


def waives_a_safeguard(text: str) -> bool:
    """Whether an option, or a person's words, speak of skipping, forcing or the like."""
    found = parts(text.replace("no-verify", "noverify").replace("--admin", "bypass").replace("no-sandbox", "bypass"))
    return any(word.startswith(_WAIVERS) for word in found)


def parts(name: str) -> list[str]:
    """The words of a name, in lower case: `db:resetAll` has db, reset and all. "latest" holds no "test"."""
    letters = [
        (" " + letter if letter.isupper() and before.islower() else letter) if letter.isalnum() else " "
        for before, letter in zip(" " + name, name, strict=False)
    ]
    return "".join(letters).lower().split()


def _names_a_setup(call: Call, option: str) -> bool:
    """Whether the option's value is a service's own file or folder. Elsewhere `-f` forces."""
    return (call.program, option) in (("docker", "-f"), ("docker-compose", "-f"), ("pg_ctl", "-D"))


def _names_risk(operand: str) -> bool:
    return operand not in ("clean", "yes") and warns(operand)


def _names_in(call: Call) -> list[str]:
    """Its options and tasks. The files and tests that it is run on may have any name."""
    names = [word for word in call.operands if "/" not in word and "." not in word]
    return names + [option for option in call.options if option not in ("--noEmit", "--no-cache", "--no-cov")]


def _runs_task(call: Call, verbs: frozenset[str]) -> bool:
    """Whether the first task that a runner is given is named for one of these, as `test:unit` and `core-build` are."""
    if call.program not in _TASK_RUNNERS:
        return False
    values = {word for before, word in zip(call.words, call.words[1:], strict=False) if before in ("--filter", "-w")}
    tasks = [word for word in call.operands if word != "run" and word not in values]
    if call.program in ("make", "just", "rake", "gradle", "mvn"):  # These run every one.
        return all(not (_BUILDS | _CHECKS).isdisjoint(parts(task)) for task in tasks) and _is_named(tasks, verbs)
    runs_a_program = call.program in ("go", "cargo", "dotnet") and "run" in call.operands
    return not runs_a_program and call.head != "npm ci" and _is_named(tasks, verbs)


def _is_named(tasks: list[str], verbs: frozenset[str]) -> bool:
    named = parts(tasks[0]) if tasks and "/" not in tasks[0] else []
    return bool(named) and (named[0] in verbs or named[-1] in verbs)


def _is_cache(path: str) -> bool:
    folders = [name for name in path.split("/") if name not in ("", ".")]
    if path.startswith(("/", "~")) or ".." in folders or not set(path).isdisjoint("$`{"):
        return False
    return not _CACHES.isdisjoint(folders) or (len(folders) == 1 and folders[0] in _BUILD_FOLDERS)
