"""The words that redaction goes by. They are kept apart from text/cues.py, since they are a guard and no cue.

Stored checksums of private phrases leave out FUNCTION_WORDS, so a change to that list would let such a phrase through.
"""

FUNCTION_WORDS = frozenset(
    """a an the this that these those my our your his her its their i we you he she it they me us him them who what
    which where when why how is are was were be been being am has have had do does did don doesn didn isn can cannot
    could will won would should must might ll ve re not no yes ok okay and or but if so as than then because while
    in on at to of for from with without by about into over under after before up out off via per here there now still
    also just only too very always never again already all any some each every both other same more most please thanks
    der die das den dem ein eine und ist nicht mit von zu im für el la los las un una de del en es que por para con
    le les des du et est une pour dans pas il di che em um uma não het een van и в на не что это с для от""".split()  # noqa: SIM905
)

# Patterns for lower-case text. The names start with a literal, for speed.
PASSWORD = (
    "pass(?:word|wd|wort|phrase|code|ord)", "pw(?<![a-z]pw)", "pwd", "psk", "kennwort", "mot de passe", "mdp", "senha",
    "wachtwoord", "contrasena", "contraseña", "hasło", "heslo", "şifre(?:si|m)?", "lösenord(?:et)?", "salasana",
    "kata sandi", "mật khẩu", "пароль", "密码", "密碼", "口令", "パスワード", "비밀번호", "암호",
    "كلمة المرور", "סיסמה",
)  # fmt: skip
KEY = (
    "secret", "token", "key", "credential", "auth", "salt", "sig(?:nature)?", "clave", "chave", "clé", "schlüssel",
    "ключ", "токен", "密钥", "令牌", "キー", "トークン", "토큰",
)  # fmt: skip
SECRET_KIND = (
    "(?:api|access|private|secret|signing|encryption|auth|licen[sc]e|master|account|app|client|session|service|jwt"
    "|subscription|shared|deploy|admin|hmac|aes|write|consumer|role|refresh|bot|webhook|wi-?fi|amz)"
)
PUBLIC_KIND = "(?:public|pub|host|cache|primary|foreign|sort|partition|idempotency|object|row|dedupe?|unique|page|kms)"
LABEL = (
    r"commit|\bsha\d*|md5|hash|digest|checksum|fingerprint|revision|version|branch|\bssh-\w+|address|contract|etag"
    r"|cursor|nonce|tenant|(?<![a-z])(?:uu|gu|u|c)?ids?|(?-i:I[dD]s?)"
)
IS = r"(?:is|are|was|ist|lautet|war|es|est|é|è|är|er|je|jest|adalah|là|это|—|–|-|→|->)"

REPLIES = frozenset(  # What a user says in one word instead of giving the password.
    "done skip continue proceed retry stop cancel wait later sure yeah nope none dunno next help".split()  # noqa: SIM905
)
_STATES = frozenset(
    """wrong right correct incorrect invalid valid empty blank null weak strong short long safe secure insecure optional
    secret private public hidden set unset sent kept gone lost fine good bad different unknown known stale old new
    plaintext random unique reset written shown present absent read given taken chosen anyone anything something
    whatever elsewhere below above default identical simple complex broken forgotten stolen medium low high
    falsch abgelaufen leer incorrecta correcta incorrecte incorreta errata""".split()  # noqa: SIM905
)
_ENDINGS_OF_ADJECTIVES = (
    "ed", "ing", "ly", "ble", "ive", "ory", "ary", "less", "ig", "lich", "ada", "ida", "oria", "ória", "oire", "é",
    "ée", "ый", "ен",
)  # fmt: skip


def is_plain(word: str) -> bool:
    """Tell whether a word would finish "the password is" without giving anything away."""
    word = word.lower()
    is_adjective = len(word) >= 4 and word.replace("-", "", 1).isalpha() and word.endswith(_ENDINGS_OF_ADJECTIVES)
    return is_adjective or word in FUNCTION_WORDS or word in _STATES
