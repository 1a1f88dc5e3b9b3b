"""What is known about words before any history exists, so that the gate works from the first session on."""

from subconscious.recall import terms


def _stems(words: str) -> frozenset[str]:
    return frozenset(terms.analyzer().analyze(words))


FILLERS = _stems("a an the is are be we our s")

STOP = _stems("""
a an the and or but if so as of to in on at by for from with without into onto over under about after before up down
out off is are was were be been being am do does did done doing have has had can could should would will shall may
might must not no nor yes i me my we us our you your u ur he she it its they them their this that these those there
here what which who when where why how all any some each every both other another same such than then too very just
also only still again now more most much many few less s t d ll m re ve don doesn didn isn aren won cant dont im whats
ok okay yeah yep sure please pls thanks thank thx hey hi hm btw like let lets get got go going want need make use try
see look one two thing stuff way something anything good great nice cool fine well really actually maybe bit though
der das und ist nicht ein eine einen den dem zu mit auf für von wir ich du es auch noch wie als bitte im sind oder
le la les un une des et est pas que qui dans pour sur avec je tu il nous ce ça au en de ne
el los las una y por para con del se lo su al como más os um uma não com da na em é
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
""")

CONCLUDING = _stems("""
because since cause caused reason so therefore fix fixed solution decided decision chose agreed rule always never must
instead only unless avoid prefer requires needs means turns otherwise switched replaced convention trap limit
weil deshalb immer nie muss parce donc toujours jamais porque siempre nunca sempre
""")

CHANGING = _stems("""
changed switched replaced moved migrated lowered raised reduced increased bumped dropped removed reverted retired
instead longer now renamed deprecated upgraded swapped cut shortened extended gone obsolete superseded
""")

REFERRING = _stems("same that it those them this other too also again ahead first second one yes yeah ok sure go")

SHORT_FORMS = {
    short: full
    for pair in (  # noqa: SIM905
        "db database,prod production,repo repository,config configuration,auth authentication,env environment,"
        "deps dependency,k8s kubernetes,pg postgres,postgresql postgres,js javascript,ts typescript,perf performance,"
        "img image,pic picture,msg message,dir directory,doc documentation,lib library,cert certificate,"
        "param parameter,arg argument,func function,conn connection,mem memory,temp temperature,pkg package"
    ).split(",")
    for one, other in [terms.analyzer().analyze(pair)]
    for short, full in ((one, other), (other, one))
}
