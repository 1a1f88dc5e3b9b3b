"""Every cue of human language that we go by: the words that mark a kind of statement.

A `Cue` is matched against text as it was written. A set of stems is matched against `terms.of(text)`, and needs
tantivy. Each is built when it is first used, so a hook pays only for its own.

Cues of rules and negation cover English, German, French, Spanish, Portuguese, Russian, Japanese, Chinese and Korean.
"""

from subconscious.text.words import Cue

TYPE_CHECKING = False

# Negation

NEGATING = Cue("""
no, not, never, cannot, dont, doesnt, didnt, isnt, cant, wont, shouldnt, mustnt, none, nor, neither, nothing, nobody
nowhere, avoid, stop, forbid, forbids, forbidden, prohibited, banned, disallowed
nicht, nichts, nie, niemals, kein, keine, keinen, keinem, keiner, verboten, untersagt
ne, pas, jamais, aucun, aucune, rien, interdit, interdite, nunca, jamás, nada, ningún, ninguna, prohibido, prohibida
não, nem, proibido, proibida, не, нет, ни, никогда, нельзя, запрещено, запрещен, запрещён, запрещена
禁止, ない, ません, なかっ, ダメ, だめ, やめ, 厳禁, 不要, 不能, 不得, 不可, 不准, 不许, 不用, 不是
没有, 严禁, 勿, 别用, 别再
금지, 않, 지 마, 지마, 말고, 안 돼, 안돼, 안 됩, 없
""")
WITHOUT = Cue("without, ohne, sans, sin, sem, без, なしで, せずに, 없이")
MAY_NEGATE = Cue("""
non, aint, unless, except, instead, hardly, n, ni, mai, senza, niet, geen, nooit, zonder, inte, ikke, ej, aldrig, ei, nu
bez, değil, yok, asla, hiç, không, đừng, tidak, bukan, jangan, ні, δεν, μην, όχι, لا, لم, لن, ليس, بدون, לא, אין, אל
नहीं, मत, न, 不, 没, 沒, 无, 無, 未, 别, 別, 非, 莫, 禁, 否, なく, ず, 안, 못, 말, 마, ไม่, อย่า, ห้าม
""")
"""These have other meanings too, so they prove no negation. A quote must keep them all the same."""

# What the user says

STANDING = Cue("""
always, never, ever, only, must, should, make sure, ensure, keep in mind, remember, forget, from now, future, prefer
we use, we want, we do, we are, we also, we dont, every, each time, convention, need to, claude.md, agents.md
immer, nie, niemals, muss, soll*, toujours, jamais, doit, faut, siempre, nunca, debe*, sempre, deve, devem, devemos
всегда, никогда, долж*, ように, 必ず, 常に, 必須, べき, 規約, ルール, 总是, 永远, 必须, 一定, 以后, 每次, 记住, 应该
항상, 절대, 반드시
""")
CORRECTING = Cue("""
instead, rather, wrong, again, told you, i said, statt, plutôt, en vez, em vez, вместо
じゃな, 違う, のに, 不对, 别, 아니
""")
_FORBIDDING = Cue("""
never, do not, dont, should not, shouldnt, must not, mustnt, stop, avoid, no more, instead of, rather than, not allowed
forbidden, prohibited, banned, nie, niemals, verboten, jamais, interdit*, nunca, prohibid*, proibid*
никогда, нельзя, запрещ*, 禁止, 厳禁, ないで, しない, 使わない, やめ, ダメ, だめ
不要, 不得, 不准, 不许, 别用, 别再, 금지, 지 마, 지마
""")
_REFUSING = Cue("no, nope, undo, revert, nein, non, não, нет, いいえ, 違う, 不, 아니")
_REFERRING_BACK = Cue("it, that, this, them, those, それ, 这个, 那个")
RECOMMENDING = Cue("use, run, prefer, always, just use, please use, we use, nimm, utilise, usa, используй")
OBJECTING = Cue("nope, wait, hmm*, actually, but, why, nein, non")
AGREEING = Cue("""
ok, okay, yes, yeah, yea, yep, great, good, nice, perfect, sure, thank, thanks, ja, oui, sí, sim, да
はい, いいね, 好, 네
""")
COURTEOUS = Cue("""
thank, thanks, thx, ty, bye, goodbye, cheers, good night, goodnight, see you, that's all, that's it, thats all, thats it
welcome, glad, anytime, danke, tschüss, merci, gracias, obrigado, obrigada, спасибо, пока
ありがと, お疲れ, おつかれ, 谢谢, 再见, 감사
""")

NEW_TASK = Cue("""
now, ok now, okay now, next, ok next, new task, new topic, another, other thing, moving on, let's, ok let's, separately
""")
EVERYWHERE = Cue("""
everywhere, anywhere, globally, global rule*, global pref*, überall, partout, ovunque, везде, 全局
""")
EVERY_PROJECT_PATTERN = r"""(?ix)(?<!not\ )(?<!not\ in\ )(?<!not\ for\ )
    \b(?:all|every|any|each|across|whichever|whatever|no\ matter|regardless|alle[nm]?|jede[mnrs]?|tous|toutes|chaque
       |tod[oa]s?|cada|cualquier|qualquer|tutti|ogni|elke?|wszystkich|każdym|tüm|bütün|все[хм]?|люб\w+|кажд\w+|[ув]сіх)
    (?:\W+\w+){0,3}?\W+(?:proje|proye|proget|repo(?!rt)|code\ ?base|dépôt|про[еє]кт|репозитор)
    |(?:所有|全部|任何|每个|每個|すべて|全て|全|どの|모든|어떤).{0,6}
     (?:项目|項目|專案|仓库|プロジェクト|リポジトリ|프로젝트|저장소)"""
THIS_PROJECT_PATTERN = r"(?i)(?<!not just )(?<!not only )\b(?:in|for) this (?:project|repo|code ?base)"
_TELLING = Cue("tell me, explain*, help me understand, summary, erkläre, explique*, explica*, объясни*, 教えて, 告诉我")
_ASKING = Cue("what, whats, which, why, how, where, when, who, remind me")
_RECAP = Cue("""
where were we, where was i, where did we leave, where did we stop, where did i leave, where did we get, we left off
i left off, what did we do, what did i do, what did you do yesterday, what were we doing, what was i doing
what were we working, what was i working, what did we work on, what have we been, what did we get done, catch me up
recap the last, recap our last, recap yesterday, left from last time, happened last session, happened last time
summarize our last session, summarize our previous session, summarize the last session, continue from yesterday
woran haben wir zuletzt, wo waren wir, was haben wir gestern, on a fait hier, où en étions, où on en était
en qué estábamos, dónde nos quedamos, qué hicimos, o que fizemos ontem, onde paramos, onde estávamos
на чём мы остановились, на чем мы остановились, что мы делали
どこまでやった, どこまで進, 前回の続き, 昨日何を, 昨日は何, 前回何を, 做到哪, 昨天做了, 上次做了, 어디까지 했
""")
_ABOUT_SOMETHING = Cue("about, to, for, with the, when, wrong")
_LONGEST_RECAP = 120
YESTERDAY = Cue("yesterday, gestern, fait hier, ayer, ontem, вчера, 昨日, 昨天, 어제")
LAST_WEEK = Cue("""
last week, this week, letzte woche, semaine dernière, semana pasada, semana passada, прошлой неделе, 先週, 上周, 지난주
""")
REQUESTING = Cue("can you, can we, could you, could we, would you, will you")
ASIDE = Cue("""
unrelated, by the way, btw, separate thing, different topic, side note, off topic, off-topic, on another note
übrigens, nebenbei, au fait, por cierto, a propósito, кстати, ところで, 顺便
""")
CARRYING_ON = Cue("""
continue, resume, pick up, pick it up, carry on, take over, take it over, finish, keep going, go on
weiter, weitermachen, fort, übernimm, continuez, reprends, reprenez, continúa, continua, continuar, sigue, retoma
retome, riprendi, продолж*, доделай, 続き, 続け, 引き継, 再開, 继续, 繼續, 接着, 接手, 이어, 계속
""")
LEFT_OFF = Cue("""
left off, leave off, stopped, was doing, was working, last session, previous session, other agent, previous agent
aufgehört, arrêté, dejó, dejamos, quedó, quedamos, parou, paramos, lasciato, остановил*
の続き, 中断, 途中, 没做完, 未完成, 停下, 上次, 하던, 멈춘, 중단
""")
HOSTS = {"claude": Cue("claude, клод, クロード, 클로드"), "codex": Cue("codex"), "pi": Cue("pi")}

# Acts that the user asks for

ACTS = {
    "commit": Cue(
        "commit, commits, committing, committe, committen, commite*, コミット, 提交, 커밋, закоммит*, коммит*"
    ),
    "push": Cue("push, pushes, pushing, pushe, pushen, プッシュ, 推送, 푸시, запуш*"),
    "pr": Cue("pr, prs, mr, pull request*, merge request*, プルリク"),
    "merge": Cue("merge, merging, mergen, マージ, 合并, 머지"),
    "release": Cue("release, releases, releasing, publish, publishing, リリース, 发布, 릴리스, релиз*"),
    "deploy": Cue("""
deploy, deploys, deploying, deployment*, redeploy, deploye, deployen, déploie, despliega, деплой*, задеплой*
デプロイ, 部署, 배포
"""),
}
"""The acts that rules are most often about, each under the word that a prompt asks for it with."""
MAKING = Cue("""
create, open, make, raise, submit, new, file, send, cut, do, prepare, put up, ship, start, time to, draft
erstell*, öffne, mach, mache, crée*, ouvre, fais, crea, abre, haz, cria, crie, faz, faça, создай, открой, сделай
""")
BEFORE_A_VERB = Cue("""
please, now, ok, okay, yes, also, just, can, could, would, you, we, lets, let, s, go, ahead, and, then, re, run, the
git, finally, so, i, want, need, to, first, great, good
""")
AFTER_AN_ACT = Cue("it, this, these, them, everything, all, please, now, for, up, too, bitte, por, пожалуйста")
NOT_ASKING = Cue("""
the, this, that, these, each, every, my, your, last, latest, previous, which, what, why, how, did, have, has, was, is
ll, will, after, about, when, letzte*, der, dem, le, la, el, o, último
""")
"""Before an act's name, these make it one that exists already, or that someone else does."""
STATING = Cue("is, are, was, were, has, had, failed, fails, broke, ist, sind, est, sont, está, falló")
PAST_ENDINGS = Cue("した, 済み, 了, 했어, 했어요, 했습니다")
CLAUSE_ENDS = (
    ". ", ", ", "; ", "! ", "? ", "\n", "。", "、", "，",
    " & ", " and ", " then ", " but ", " und ", " et ", " y ", " и ",
)  # fmt: skip

# What the agent says

TAKING_STOCK = Cue("""
now i have, i now have, now i understand, now i see, now i can see, i have all, i have enough, i'll start, i'll begin
""")
LEADING_IN = Cue("here's, here is, here are")
_ANNOUNCING = Cue("let me, now let me, first let me, now let's, let's see, let's check, now i'll, now i need")
_INTENDING = Cue("now, i'll, let's, i need to, next, first")
_EXCLAIMING = Cue("done, perfect, great, excellent, got it, good, ok, okay, aha, found it, i see the issue")
_EXCLAMATIONS = frozenset(_EXCLAIMING.entries())
LEFT_OPEN = Cue("""
still, remain*, next step, next steps, todo, to do, left to, not yet, pending, follow-up, followup, blocked
noch, reste, falta, осталось, 残り, 残って, 次のステップ, 未対応, 还需, 下一步, 남은
""")

# What a quote may not change, and what it may add

NUMBERS = Cue("""
zero, one, two, three, four, five, six, seven, eight, nine, ten, eleven, twelve, fifteen, twenty, thirty, forty, fifty
sixty, seventy, eighty, ninety, hundred, thousand, million, billion, half, once, twice, first, second, third
零, 一, 二, 两, 三, 四, 五, 六, 七, 八, 九, 十, 百, 千, 万, 亿, 半
""")
SMALL_WORDS = Cue("""
a, an, the, that, this, it, its, is, are, be, to, of, in, on, for, and, so, just, please, we, i, you, our, my, do
der, die, das, den, dem, ein, eine, einen, le, la, les, un, une, de, du, des, el, los, las, una, il, lo, o, os, um, uma
het, een, и, в, же, は, が, を, の, に, ね, よ, 的, 了, 吧, 呢, 啊, 请, 은, 는, 이, 가, 을, 를
""")
JOINING = Cue("or, with, as, at, by, then, also, when, which, s, und, oder, et, y")

# Sets of stems. Russian words are written as their stems.

_STEMMED = {
    # Two statements that differ only in these are the same.
    "FILLERS": "a an the is are be we our s",
    # These are never searched for.
    "STOP": """
a an the and or but if so as of to in on at by for from with without into onto over under about after before up down
out off is are was were be been being am do does did done doing have has had can could should would will shall may
might must not no nor yes i me my we us our you your u ur he she it its they them their this that these those there
here what which who when where why how all any some each every both other another same such than then too very just
also only still again now more most much many few less s t d ll m re ve don doesn didn isn aren won cant dont im whats
ok okay yeah yep sure please pls thanks thank thx hey hi hm btw like let lets get got going want need use try
see look one two thing stuff way something anything good great nice cool fine well really actually maybe bit though
der das und ist nicht ein eine einen den dem zu auf für von wir ich du es auch noch wie als bitte im sind oder
le la les un une des et est pas que qui dans pour sur avec je tu il nous ce ça au en de ne
el los las una y por para con del se lo su al como más um uma não com da na em é
и в не на что с как эт по для к из а но мы я ты он так же 我们 这个 那个 一个 一下 可以 什么 怎么 是不 不是 帮我 谢谢
""",
    # These say little about a subject.
    "COMMON": """
add change fix update remove delete write read create run test check show tell explain find give take put set keep move
start stop open close work help know think say mean ask call turn come leave seem happen sound carry continue finish
ahead wait next last first second new old big small long short shorter quick better best right wrong different simple
easy whole full little able sorry today yesterday tomorrow morning night time day week back away around between through
while because since until already always never ever even instead else own part kind idea question answer example
problem issue case point reason result number name list line word text code file folder function method class variable
value type string error bug feature project repo app script command option commit push pull merge branch diff main pr
undo revert edit rename refactor clean tidy typo comment doc readme summarize summary review implement build support
handle return print log output input user page version current currently latest data using used via per etc
three four five six seven eight nine ten twice once half top bottom near side end inside across along against
often usual soon later earlier early yet almost enough quite pretty probably possible exactly simply
high low large tiny huge fast slow hard bad ugly real true false general specific complete overall entire
people ppl someone anyone everyone nothing everything anywhere somewhere person guy
made said told went gone came gave took saw seen found sent wrote written ran left kept thought knew
huh hmm oh ah wow lol wtf ugh nah nope hello bye gonna wanna dunno theyre thats ive id isnt doesnt didnt
generate include cover provide perform apply describe draft draw pick choose drop follow bring hold
go make approach purpose detail step item note topic session src py ts js
""",
    # A text with these gives a reason, a decision or a rule.
    "CONCLUDING": """
because since cause reason so therefore otherwise means why root culprit fix solution workaround trap
decided decision chose choose agreed rule convention policy prefer preference noted understood routine
always never must ever every only unless avoid requires needs cannot instead rather limit cap maximum minimum
weil deshalb immer nie muss parce donc toujours jamais doit porque siempre nunca sempre debe deve
""",
    # A text with these says that something is no longer as it was.
    "CHANGING": """
changed switched replaced moved migrated lowered raised reduced increased bumped widened narrowed shortened extended
dropped removed reverted retired renamed deprecated upgraded swapped instead longer anymore now old previous gone
obsolete superseded correction
jetzt geändert umgestellt ersetzt statt désormais remplacé ahora cambié agora troquei
тепер замен 改为 改成 现在 変更 변경
""",
    # Beside a name, these tell its end.
    "RETIRING": """
removed replaced dropped ditched ripped rid uninstalled retired deprecated abandoned scrapped gone longer instead
moved migrated switched ported
entfernt ersetzt statt supprimé remplacé retiré eliminé reemplacé quité removi substituí
убра удал замен 删除 移除 替换 弃用 削除 廃止 제거
""",
    # A text with these reports routine work.
    "REPORTING": """
done passed green committed pushed rebased merged typo spelling renamed tidied formatted lint linter
perfect excellent nothing unchanged trivial untouched thanks enjoy curious
""",
    # A prompt with these leans on the talk before it.
    "REFERRING": """
same that it those them this other too also again ahead first second one yes yeah ok sure go
""",
    # A question with these is about the past.
    "LOOKING_BACK": """
again remind remember recall earlier previously decide decided settle settled agreed chose did before wieder déjà снова
""",
    # A sentence with no other telling word makes no claim.
    "COURTESIES": """
welcome glad happy perfect awesome excellent cheers bye goodbye hello luck anytime appreciate enjoy pleasure worries
wonderful brilliant lovely later ready understood noted sense feel free hear hope lot lgtm proceed
danke merci gracias obrigado спасиб пожалуйст 谢谢 好的 不客 客气
""",
    # In capitals these are emphasis, where other small words are names: the CAN bus, a GET request.
    "STRESSED": "not no all the and or only do this we you ok",
}
_SHORT_FORMS = """
db database, prod production, repo repository, config configuration, auth authentication, env environment,
deps dependency, k8s kubernetes, pg postgres, postgresql postgres, js javascript, ts typescript, perf performance,
img image, pic picture, msg message, dir directory, doc documentation, lib library, cert certificate, param parameter,
arg argument, func function, conn connection, mem memory, temp temperature, pkg package
"""

FILLERS: frozenset[str]
STOP: frozenset[str]
COMMON: frozenset[str]
CONCLUDING: frozenset[str]
CHANGING: frozenset[str]
RETIRING: frozenset[str]
REPORTING: frozenset[str]
REFERRING: frozenset[str]
LOOKING_BACK: frozenset[str]
STRESSED: frozenset[str]
COURTESIES: frozenset[str]
SHORT_FORMS: dict[str, str]  # each short form's full word, and the other way round


def negates(text: str) -> bool:
    """Tell whether the text denies or forbids something. A name such as `--no-verify` does not."""
    return NEGATING.is_in(text)


def forbids(text: str) -> bool:
    """Tell whether the text rules something out, which "the server is not running" does not."""
    return _FORBIDDING.is_in(text)


def objects(reply: str) -> bool:
    """Tell whether a reply turns down what was just done, without having to name it."""
    return _REFUSING.opens(reply) or (forbids(reply[:100]) and refers_back(reply[:100]))


def refers_back(text: str) -> bool:
    return _REFERRING_BACK.is_in(text)


def is_question(sentence: str) -> bool:
    sentence = sentence.strip()
    return sentence.endswith(("?", "？")) or (not sentence.endswith((".", "!", ":")) and _ASKING.opens(sentence))


def wants_an_answer(sentence: str) -> bool:
    return is_question(sentence) or _TELLING.is_in(sentence[:80])


def asks_for_recap(prompt: str) -> bool:
    """Tell a prompt such as "where were we?". "What did we do about the timeouts?" is a question for search."""
    if len(prompt) > _LONGEST_RECAP or not _RECAP.is_in(prompt):
        return False
    rests = [prompt.lower().partition(phrase)[2] for phrase in _RECAP.entries() if phrase in prompt.lower()]
    return any(not (rest.startswith(" ") and _ABOUT_SOMETHING.opens(rest)) for rest in rests)


def is_narration(sentence: str) -> bool:
    """Tell whether an agent's sentence only announces its next step, or exclaims."""
    if _ANNOUNCING.opens(sentence[:20]) or (sentence.endswith(":") and _INTENDING.opens(sentence)):
        return True
    return sentence.lower().rstrip(".!:") in _EXCLAMATIONS


def _stems(name: str) -> object:
    """Build a set of stems when it is first asked for. From then on it is a plain attribute of this module."""
    if name not in (*_STEMMED, "SHORT_FORMS"):
        raise AttributeError(name)
    from subconscious.text.terms import ANALYZER

    if name == "SHORT_FORMS":
        pairs = ANALYZER.analyze(_SHORT_FORMS)
        globals()[name] = dict(zip(pairs[::2] + pairs[1::2], pairs[1::2] + pairs[::2], strict=True))
    else:
        globals()[name] = frozenset(ANALYZER.analyze(_STEMMED[name]))
    return globals()[name]


if not TYPE_CHECKING:  # Otherwise mypy would take any misspelt name for one of these.
    __getattr__ = _stems
