"""The little that redaction knows of human language."""

UNSPACED = "\u0e00-\u0e7f\u3040-\u30ff\u3400-\u9fff\uac00-\ud7af"
"""Thai, Japanese, Chinese and Korean, in which no space marks where a word ends."""

FUNCTION_WORDS = frozenset(
    """a an the this that these those my our your his her its their i we you he she it they me us him them who what
    which where when why how is are was were be been being am has have had do does did don doesn didn isn can cannot
    could will won would should must might ll ve re not no yes ok okay and or but if so as than then because while
    in on at to of for from with without by about into over under after before up out off via per here there now still
    also just only too very always never again already all any some each every both other same more most please thanks
    der die das den dem ein eine und ist nicht mit von zu im für el la los las un una de del en es que por para con
    le les des du et est une pour dans pas il di che em um uma não het een van и в на не что это с для от""".split()  # noqa: SIM905
)
CALENDAR = frozenset(
    """january february march april may june july august september october november december
    monday tuesday wednesday thursday friday saturday sunday""".split()  # noqa: SIM905
)
