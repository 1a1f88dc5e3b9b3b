"""Made-up secrets in the forms that they take in real talk. They are assembled here, so that none is in the source."""

import base64
import json
import random
import string

ALNUM, HEX, UPPER = string.ascii_letters + string.digits, "0123456789abcdef", string.ascii_uppercase + "234567"
MIXED = [string.ascii_uppercase, string.ascii_lowercase] * 2 + [string.digits]

# {} is a password that a person chose.
PASSWORD_FORMS = {
    "env file": "DB_HOST=db\nDB_PASSWORD={}\nDB_PORT=5432",
    "export": "export PGPASSWORD='{}' && psql",
    "short env name": "SMTP_PASS={}",
    "dockerfile": "ENV ADMIN_PASSWORD {}",
    "yaml": "database:\n  password: {}\n  pool: 5",
    "yaml block": "password: |\n  {}\nuser: app",
    "kubernetes env": "- name: REDIS_PASSWORD\n  value: {}",
    "json": '{{"user": "app", "password": "{}"}}',
    "escaped json": '-d "{{\\"password\\":\\"{}\\"}}"',
    "json pair": '{{"name": "DB_PASSWORD", "value": "{}"}}',
    "toml": 'password = "{}"',
    "properties": "spring.datasource.password={}",
    "xml": "<server><password>{}</password></server>",
    "xml attribute": '<add key="DbPassword" value="{}" />',
    "php": "define('DB_PASSWORD', '{}');",
    "python default": 'os.environ.get("DB_PASSWORD", "{}")',
    "java setter": 'source.setPassword("{}");',
    "requests": 'requests.get(url, auth=("deploy", "{}"))',
    "markdown": "**Password:** {}",
    "markdown table": "| password | {} |",
    "database url": "postgres://app:{}@db.internal:5432/app",
    "url with no user": "redis://:{}@cache:6379/0",
    "go dsn": "app:{}@tcp(db:3306)/app",
    "odbc": "Server=db;Uid=app;Pwd={};Encrypt=yes",
    "pgpass": "db.internal:5432:app:app:{}",
    "netrc": "machine ftp.internal login app password {}",
    "sql": "CREATE USER app IDENTIFIED BY '{}';",
    "postgres sql": "ALTER ROLE app WITH PASSWORD '{}';",
    "redis config": "requirepass {}",
    "wifi": 'network={{\n  psk="{}"\n}}',
    "long option": "deploy --password {} --verbose",
    "mysql": "mysql -u root -p{} shop",
    "mongo": "mongosh -u app -p {} shop",
    "sqlcmd": "sqlcmd -S db -U sa -P '{}'",
    "zip": "zip -r -P {} backup.zip data",
    "sshpass": "sshpass -p '{}' ssh pi@nas",
    "redis-cli": "redis-cli -h cache -a {} ping",
    "docker login": "docker login -u ci -p {} registry.internal",
    "piped": "echo '{}' | docker login -u ci --password-stdin",
    "sudo": "echo {} | sudo -S systemctl restart app",
    "curl user": "curl -s -u admin:{} https://ci.internal/api",
    "htpasswd": "htpasswd -bc .htpasswd admin {}",
    "keytool": "keytool -list -storepass {}",
    "openssl": "openssl pkcs12 -in a.p12 -passin pass:{}",
    "prose": "The password is {}, so try again.",
    "prose with a subject": "my password for the staging database is {} and it works",
    "prose, changed": "I changed the admin password to {} yesterday",
    "prose, loose": "the password we agreed on last week was {} I think",
    "prose, first": "Log in as admin and use {} as the password.",
    "prose, next line": "Here is the password:\n\n{}",
    "user and password": "login with admin / {} on the router",
    "credentials": "the creds are admin:{}",
    "ldap": "ldapsearch -D cn=admin -w {} uid=app",
    "shorthand": "user: admin pw: {}",
    "account and password": "test account: maria@shop.internal / {}",
    "argument of a call": "server.login('alerts@shop.internal', '{}')",
    "after a user": "rabbitmqctl add_user worker {}",
    "oracle": "sqlplus hr/{}@prod",
    "openssl key": "openssl enc -aes-256-cbc -k {} -in dump.sql",
    "german": "Das Passwort für die Datenbank lautet {} und gilt bis Mai.",
    "french": "Le mot de passe est {} pour le serveur.",
    "spanish": "La contraseña del servidor es {} desde ayer.",
    "portuguese": "A senha do banco é {} agora.",
    "italian": "La password è {} per ora.",
    "polish": "Hasło to {} na serwerze.",
    "russian": "Пароль от базы: {}",
    "chinese": "数据库密码是{}，请不要改。",
    "japanese": "パスワードは{}です。",
    "korean": "비밀번호는 {}입니다.",
}

# {} is a token with no known prefix.
TOKEN_FORMS = {
    "env token": "DEPLOY_TOKEN={}",
    "env key": "MAPS_KEY={}",
    "django": "SECRET_KEY = '{}'",
    "rails": "secret_key_base: {}",
    "camel case": 'const apiKey = "{}";',
    "client secret": '"client_secret": "{}"',
    "aws secret": "aws_secret_access_key = {}",
    "aws configure": "aws configure set aws_secret_access_key {}",
    "azure": "AccountName=files;AccountKey={};EndpointSuffix=core.windows.net",
    "npmrc": "//registry.internal/:_authToken={}",
    "docker config": '{{"auths": {{"registry.internal": {{"auth": "{}"}}}}}}',
    "wireguard": "[Interface]\nPrivateKey = {}",
    "kubeconfig": "    client-key-data: {}",
    "bearer": "curl -H 'Authorization: Bearer {}' https://api.internal",
    "basic": "Authorization: Basic {}",
    "api header": "X-API-Key: {}",
    "cookie": "Cookie: sessionid={}; theme=dark",
    "query": "https://api.internal/v1/items?page=2&access_token={}&sort=asc",
    "query key": "https://maps.internal/geocode?key={}",
    "signed url": "https://files.internal/a.zip?sv=2024&sig={}",
    "token as user": "git clone https://{}@git.internal/app.git",
    "token option": "vault login --token {}",
    "prose token": "the API token is {} if you need it",
    "prose key": "use this key for now: {}",
    "prose key, loose": "I made a new API key, it's {} and lasts a month",
    "key in a fence": "Here is the token:\n```\n{}\n```",
    "chinese key": "密钥是{}。",
}


def secrets(seed=0):
    """By kind: a text, and the part of it that must go."""
    chance = random.Random(seed)

    def some(size, alphabet=ALNUM):
        return "".join(chance.choices(alphabet, k=size))

    def password():
        word = chance.choice(["Maple", "Otter", "Quartz", "Harbor"])
        return word + some(3, string.digits) + chance.choice(["", "!", "#", "$", "@"]) + some(3, string.ascii_lowercase)

    def token():
        return some(32, HEX) if chance.random() < 0.4 else some(40)

    def encoded(value):
        return base64.urlsafe_b64encode(json.dumps(value).encode()).decode().rstrip("=")

    found = {kind: (form, password()) for kind, form in PASSWORD_FORMS.items()}
    found |= {kind: (form, token()) for kind, form in TOKEN_FORMS.items()}
    lone = {
        "aws key id": "AK" + "IA" + some(16, UPPER),
        "github": "gh" + "p_" + some(36),
        "github fine-grained": "github" + "_pat_" + some(22) + "_" + some(59),
        "gitlab": "gl" + "pat-" + some(20),
        "slack": "xo" + "xb-" + some(12, string.digits) + "-" + some(24),
        "stripe": "sk" + "_live_" + some(24),
        "openai": "sk" + "-proj-" + some(48),
        "anthropic": "sk" + "-ant-api03-" + some(93) + "AA",
        "deepseek": "sk" + "-" + some(32, HEX),
        "google": "AI" + "za" + some(35),
        "npm": "np" + "m_" + some(36),
        "hugging face": "h" + "f_" + some(34),
        "sendgrid": "S" + "G." + some(22) + "." + some(43),
        "telegram": some(10, string.digits) + ":A" + "A" + some(33),
        "jwt": f"{encoded({'alg': 'HS256'})}.{encoded({'sub': some(9)})}.{some(43)}",
    }
    found |= {kind: ("try {} instead", value) for kind, value in lone.items()}
    begin, end = (f"-----{edge} RSA PRIV" + "ATE KEY-----" for edge in ("BEGIN", "END"))
    found |= {
        "slack webhook": ("https://hooks.slack" + ".com/services/T0123/B0456/{}", some(24)),
        "pem": (f"{begin}\n{some(64)}\n{{}}\n{end}", some(64)),
        "pem in json": (f'"private_key": "{begin}\\n{{}}\\n{end}\\n"', some(64)),
        "pem, cut off": (f"> {begin}\n> {some(64)}\n> {{}}", some(64)),
        "putty": (f"Private-Lines: 2\n{some(64)}\n{{}}\nPrivate-MAC: 00", some(64)),
        "url with odd characters": ("amqp://app:{}@queue.internal/jobs", f"{some(4)}/{some(4)}@{some(4)}"),
        "very long token": (f"ACCESS_TOKEN={some(3000)}{{}}", some(30)),
        "aws pair": ("AK" + "IA" + some(16, UPPER) + ",{}", "".join(some(1, kind) for kind in MIXED * 8)),
        "password like code": ("DB_PASSWORD2={}", f"a{some(5)}({some(6)}"),
        "password like a size": ("password: {}", some(3, string.digits) + some(6, string.ascii_lowercase)),
        "password about secrets": ("password: {}", "my" + "super" + "secret"),
        "pin": ("the door PIN is {}.", some(7, string.digits)),
        "plain word": ("the wifi password is {}.", "sun" + "flower"),
        "passphrase": ("the passphrase is {}.", " ".join(["amber", "walrus", "pencil", "orbit"])),
        "recovery phrase": ("seed phrase: {}", " ".join(some(5, "bcdfaiou") for _ in range(12))),
        "private": ("<private>my salary is {}</private>", some(8, string.digits)),
    }
    return {kind: (form.format(value), value) for kind, (form, value) in found.items()}
