"""What is known about words before any history exists, so that the gate works from the first session on.

STOP words are never searched for, and COMMON ones say little. The other lists tell what kind of statement a text is.
Russian words are written as their stems.
"""

from subconscious.text import terms


def _stems(words: str) -> frozenset[str]:
    return frozenset(terms.ANALYZER.analyze(words))


FILLERS = _stems("a an the is are be we our s")

STOP = _stems("""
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
""")

COMMON = _stems("""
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
""")

CONCLUDING = _stems("""
because since cause reason so therefore otherwise means why root culprit fix solution workaround trap
decided decision chose choose agreed rule convention policy prefer preference noted understood routine
always never must ever every only unless avoid requires needs cannot instead rather limit cap maximum minimum
weil deshalb immer nie muss parce donc toujours jamais doit porque siempre nunca sempre debe deve
""")

REASONING = CONCLUDING - _stems("fix so only every")  # Plain reports of work have these too.

CHANGING = _stems("""
changed switched replaced moved migrated lowered raised reduced increased bumped widened narrowed shortened extended
dropped removed reverted retired renamed deprecated upgraded swapped instead longer anymore now old previous gone
obsolete superseded correction
jetzt geändert umgestellt ersetzt statt désormais remplacé ahora cambié agora troquei
тепер замен 改为 改成 现在 変更 변경
""")

MOVING = _stems("moved migrated switched ported")

RETIRING = _stems("""
removed replaced dropped ditched ripped rid uninstalled retired deprecated abandoned scrapped gone longer instead
entfernt ersetzt statt supprimé remplacé retiré eliminé reemplacé quité removi substituí
убра удал замен 删除 移除 替换 弃用 削除 廃止 제거
""")

REPORTING = _stems("""
done passed green committed pushed rebased merged typo spelling renamed tidied formatted lint linter
perfect excellent nothing unchanged trivial untouched thanks enjoy curious
""")

REFERRING = _stems("same that it those them this other too also again ahead first second one yes yeah ok sure go")

LOOKING_BACK = _stems("""
again remind remember recall earlier previously decide decided settle settled agreed chose did before wieder déjà снова
""")

DENYING = _stems("no not t cannot never nothing unable nicht kein keine pas aucune não не нет")

KNOWING = _stems("""
know recall remember memory context conversation session history record mention information idea see find tell say
sagen wissen weiß erinnern ahnung dire sais souviens sé recuerdo sei lembro знаю помню
""")

_POLITE = ("can you ", "could you ", "would you ", "will you ", "can u ", "please ")
_TELLING = ("tell me", "explain", "help me understand", "summary", "教えて", "告诉我", "erkläre")
_ASKING = ("what", "which", "why", "how", "where", "when", "who", "remind me")
_PAIRS = terms.ANALYZER.analyze("""
db database, prod production, repo repository, config configuration, auth authentication, env environment,
deps dependency, k8s kubernetes, pg postgres, postgresql postgres, js javascript, ts typescript, perf performance,
img image, pic picture, msg message, dir directory, doc documentation, lib library, cert certificate, param parameter,
arg argument, func function, conn connection, mem memory, temp temperature, pkg package
""")
SHORT_FORMS = dict(zip(_PAIRS[::2] + _PAIRS[1::2], _PAIRS[1::2] + _PAIRS[::2], strict=True))
"""Each short form's full word, and the other way round."""


def is_question(sentence: str) -> bool:
    sentence = sentence.strip().lower()
    return sentence.endswith(("?", "？")) or (sentence.startswith(_ASKING) and not sentence.endswith((".", "!", ":")))


def asks_for_work(prompt: str) -> bool:
    """Also in a question's form: "can you bump the version?", but not "can you tell me the version?"."""
    start = prompt.strip()[:80].lower()
    if start.startswith(_POLITE):
        return not any(words in start for words in (*_TELLING, *_ASKING))
    return not wants_an_answer(prompt) and "?" not in prompt[-100:]


def wants_an_answer(sentence: str) -> bool:
    return is_question(sentence) or any(words in sentence[:80].lower() for words in _TELLING)
