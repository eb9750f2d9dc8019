// Secrets in the formats that tools return, and ordinary text that only speaks of them.
import assert from 'node:assert/strict'
import { test } from 'node:test'
import { redact } from '../../evidence/secrets/redact.ts'
import { Redactor } from '../../replay/secrets/redactor.ts'
import { madeUp } from '../support/scratch.ts'
import { PLACEHOLDERS } from './support.ts'

const redacted = value => new Redactor('salt').redact(value)

const FORMATS = {
  'XML and HTML': [
    s => `<password>${s}</password>`,
    s => `<db user="a" password="${s}"/>`,
    s => `<add key="ApiKey" value="${s}" />`,
    s => `<property name="password" value="${s}"/>`,
    s => `<input type="password" name="pw" value="${s}">`,
    s => `<wsse:Password Type="x">${s}</wsse:Password>`,
    s => `<password><![CDATA[${s}]]></password>`,
    s => `<key>Password</key>\n<string>${s}</string>`,
    s => `<name>db.password</name>\n<value>${s}</value>`,
    s => `<entry key="password">${s}</entry>`,
    s => `<meta name="csrf-token" content="${s}">`,
    s => `<SecretAccessKey>\n  ${s}\n</SecretAccessKey>`,
  ],
  'a command line': [
    s => `mysql -uroot -p${s} db`,
    s => ['mysql', '-u', 'root', `-p${s}`],
    s => `sshpass -p ${s} ssh a`,
    s => `docker login -u a -p ${s}`,
    s => `redis-cli -a ${s}`,
    s => ['curl', '-u', `me:${s}`],
    s => `sqlcmd -S a -U sa -P ${s}`,
    s => `openssl rsa -passin pass:${s}`,
    s => `mysql --password=${s}`,
    s => `java -Ddb.password=${s} -jar`,
  ],
  'a connection string or link': [
    s => `Server=a;Uid=b;Pwd=${s};`,
    s => `Driver={x};PWD={${s};zz9};`,
    s => `AccountName=a;AccountKey=${s}==;`,
    s => `https://a.blob.core.windows.net/x?sv=1&sig=${s}${s}`,
    s => `https://s3/x?X-Amz-Signature=${s}${s}`,
    s => `jdbc:oracle:thin:scott/${s}@db:1521`,
    s => `root:${s}@tcp(db:3306)/x`,
    s => `postgres://a:x@${s}@db/x`,
    s => `postgres://a:x/${s}@db/x`,
    s => `redis://:${s}@db`,
  ],
  'a settings file': [
    s => `DB_PASSWORD=ab&${s}\nX=1`,
    s => `password: ab;${s}\n`,
    s => `password: ab,${s}\n`,
    s => `password: correct horse ${s}\n`,
    s => `password = ${s}\n`,
    s => `password = ab!${s}\n`,
    s => `password = "ab ${s}"\n`,
    s => `password = '''${s}'''`,
    s => `password: |\n  ${s}\nx: 1`,
    s => `password: >-\n  ${s}\n`,
    s => `password:\n  ${s}\n`,
    s => `password\t${s}`,
    s => `password : ${s}`,
    s => `'password' => '${s}',`,
    s => `define('DB_PASSWORD', '${s}');`,
    s => `{'password': '${s}'}`,
    s => `"password" = "${s}"`,
    s => `password="ab'${s}"`,
    s => `password=ab'${s}`,
  ],
  'a list of names and values': [
    s => `env:\n- name: DB_PASSWORD\n  value: ${s}\n`,
    s => `[{"name":"DB_PASSWORD","value":"${s}"}]`,
    s => `Here:\n{\n "name": "DB_PASSWORD",\n "value": "${s}"\n}`,
    s => ({ Name: 'DB_PASSWORD', Value: s }),
    s => ({ ParameterKey: 'DBPassword', ParameterValue: s }),
    s => ({ SecretString: s }),
    s => `{"SecretString":"${s}"}`,
    s => `{"passwords":["${s}"]}`,
    s => `keys: {"api_keys":["${s}","${s}"]}`,
    s => ({ secrets: { db: s } }),
    s => ({ credentials: { user: 'a', pass: s } }),
    s => ({ pwd: s }),
    s => ({ password_hash: '$2b$10$' + s }),
  ],
  'the output of Kubernetes and Docker': [
    s => `apiVersion: v1\ndata:\n  db: ${s}\nkind: Secret\n`,
    s => ({ kind: 'Secret', data: { db: s } }),
    s => JSON.stringify({ kind: 'Secret', data: { db: s } }),
    s => `    Environment:\n      DB_PASSWORD:   ${s}\n`,
    s => `    client-key-data: ${s}${s}`,
    s => `"Env": ["MYSQL_ROOT_PASSWORD=${s}"]`,
    s => `{"auths":{"a":{"auth":"${s}"}}}`,
    s => `ENV DB_PASSWORD ${s}`,
    s => `MYSQL_PWD=${s}`,
  ],
  'a table or SQL': [
    s => `id,user,password\n1,a,${s}\n`,
    s => `id;user;api_key\r\n1;a;"${s}"\r\n`,
    s => `id\tuser\tpassword\n1\ta\t${s}\n`,
    s => `| id | password |\n|----|---|\n| 1 | ${s} |\n`,
    s => ` id | password \n----+---\n  1 | ${s}\n(1 row)`,
    s => `-[ RECORD 1 ]--\nid       | 1\npassword | ${s}\n`,
    s => `NAME   TOKEN            AGE\nbob    ${s}   3d\n`,
    s => `Key         Value\n---         -----\npassword    ${s}\n`,
    s => ({ columns: ['id', 'password'], rows: [[1, s]] }),
    s => [
      ['id', 'password'],
      [1, s],
    ],
    s => `INSERT INTO users (id, password) VALUES (1, '${s}'), (2,'${s}');`,
    s => `CREATE USER a IDENTIFIED BY '${s}';`,
    s => `ALTER ROLE a WITH PASSWORD '${s}';`,
  ],
  'an HTTP dump or prose': [
    s => `Cookie: a=1; sid=${s}\r\n`,
    s => `Set-Cookie: sid=${s}; Path=/`,
    s => `Authorization: Token ${s}`,
    s => `Authorization: ApiKey ${s}`,
    s => `> X-Api-Key: ${s}`,
    s => `Authorization: Digest username="a", response="${s}"`,
    s => `Content-Disposition: form-data; name="password"\r\n\r\n${s}\r\n--x`,
    s => `user=a&password=${s}&x=1`,
    s => `next=%2Fa%3Fpassword%3D${s}`,
    s => `machine a login b password ${s}`,
    s => `requirepass ${s}`,
    s => `**Password:** ${s}`,
    s => `Password: \`${s}\``,
    s => `The password is ${s}.`,
    s => `API key: ${s}`,
    s => `{&quot;password&quot;:&quot;${s}&quot;}`,
  ],
  'nested, coloured or long text': [
    s => JSON.stringify({ a: JSON.stringify({ b: JSON.stringify({ password: s }) }) }),
    s => JSON.stringify({ text: `a\npassword: ${s}\nb` }),
    s => JSON.stringify({ text: `a\ntoken=${s}\nb` }),
    s => `{"password":\n "${s}"}`,
    s => `\x1b[1mpassword\x1b[0m: ${s}`,
    s => `{"token":"${'a1'.repeat(300)}${s}"}`,
  ],
}

for (const [format, places] of Object.entries(FORMATS)) {
  test(`hides a secret in ${format}, and a second redaction finds nothing`, () => {
    for (const place of places) {
      const secret = madeUp('Zq7', 6)
      const once = redacted(place(secret))
      const stored = JSON.stringify(once)
      assert.ok(!stored.includes(secret.slice(3)), stored)
      assert.deepEqual(redacted(once), once)
      // What stands between the placeholders is as it was.
      const original = JSON.stringify(place(secret))
      assert.ok(
        stored.split(PLACEHOLDERS).every(part => original.includes(part)),
        stored,
      )
    }
  })
}

test('hides the whole secret and no more', () => {
  for (const [text, expected] of [
    ['DB_PASSWORD=a&b;c,d\nPORT=1', 'DB_PASSWORD=#\nPORT=1'],
    ['db:\n  password: two words # Old.\n  port: 1', 'db:\n  password: # # Old.\n  port: 1'],
    ['user=a&password=b;c&page=2', 'user=a&password=#&page=2'],
    ['PGPASSWORD=abc psql -h db && ls', 'PGPASSWORD=# psql -h db && ls'],
    ['Server=a;Pwd=tiger;User Id=c', 'Server=a;Pwd=#;User Id=c'],
    ['[db]\npassword = swordfish\n', '[db]\npassword = #\n'],
    ['id,password,city\n1,"a,b",Oslo\n2,,Rome', 'id,password,city\n1,"#",Oslo\n2,,Rome'],
    ['{ "2": 1.50,\n  "password" : "a\\"b", "1": "\\u00e9" }', '{ "2": 1.50,\n  "password" : "#", "1": "\\u00e9" }'],
    ["mysql -p'a b' -P3306 shop", "mysql -p'#' -P3306 shop"],
  ])
    assert.equal(redacted(text).replace(PLACEHOLDERS, '#'), expected)
})

test("the journal's redactor hides a password in a command too", () => {
  const secret = madeUp('Zq7', 6)
  for (const text of [
    `mysqldump -u root -p${secret} shop`,
    `sshpass -p '${secret}' ssh -p 22 a`,
    `isql -k "Uid=a;Pwd=${secret}"`,
    `curl -H 'Authorization: Token ${secret}' -H 'Cookie: a=1; b=${secret}' https://me:p@${secret}@a.example`,
  ])
    assert.ok(!redact(text).includes(secret), text)
  const plain = 'PWD=/a mkdir -p a1b2c3d4e5 && docker run --name mysql -p3306:3306 mysql -p"$PASS"'
  assert.equal(redact(plain), plain)
})

test('leaves what only speaks of secrets', () => {
  const ordinary = [
    'Error: invalid password: must be at least 8 characters',
    'Password: required field',
    'Enter password: ',
    'Forgot your password: click here',
    'token: 1234 used',
    'Secret: The Movie',
    'The secret: consistency matters',
    'PASS: TestFoo (0.00s)',
    '--- PASS: TestLogin (0.00s)',
    'auth: fix login redirect',
    'fix(auth): handle expiry',
    'Cookie: chocolate chip',
    'authorization: required',
    'credentials: include',
    "fetch(u,{credentials: 'same-origin'})",
    'password: ${{ secrets.DB }}',
    'password: "{{ vault_pw }}"',
    'password: !vault |',
    'PWD=/home/a',
    'secretName: tls-cert',
    'secret:\n  secretName: a',
    'mkdir -p src/a; docker run -p 8080:80 x; ssh -p2222 a; find . -print; gcc -pthread',
    'mysql -p -u root',
    'mysql -P3306',
    '<label>Password</label><input type="password" name="password">',
    '<token>comma</token><key>CFBundleName</key>',
    'id,key,token\n1,PROJ-1,the\n',
    '| Option | Meaning |\n|--|--|\n| password | The login |\n| token | Your API token |',
    'password | text | not null',
    'def f(password: str, token: Optional[str] = None):',
    'password = input("x")',
    'password = request.form["password"]',
    'password=password, token=token',
    'password = None',
    'Basic authentication/authorization',
    'use --token flag to pass it',
    '--password PASSWORD',
    'https://user@example.com/a',
    'https://example.com:8080/@me/x',
    'ssh://git@host:22/a',
    'src/auth.ts:12: foo',
    'src/token.py:const x',
    '{"has_password": true, "password_policy":"strict","token_count":12,"auth_required":false}',
    {
      passwordPolicy: 'strict',
      password_changed: '2024-01-01T00:00:00Z',
      token_symbol: 'USDC',
      tokenAddress: '0x' + 'a1'.repeat(20),
      secretVersion: 'v1',
      authStatus: 'ok',
    },
    'Token expired: please log in',
    'password: ********',
    'The password is incorrect.',
    '"node_modules/js-tokens": {"version":"4"}',
    '"jsonwebtoken": "^9.0.0"',
    '"next-auth": "4.24.5-beta.1"',
    'auth: oauth2',
    { auth: 'oauth2' },
    { credentials: 'same-origin' },
    { token: 'USDC' },
    { password: 'Password is required' },
    { cookie: '^0.5.0' },
    '<a accesskey="n" href="b">',
    'a = -previous_terms[2]',
    'def f(password: bytes, token: Dict[str, int]):',
    'AuthKey = win32api.RegEnumKey',
    '"id","API_KEY","name"',
    'import {\n  password,\n  token,\n} from "a"',
    [
      ['token', 'string'],
      ['password', 'text'],
    ],
  ]
  for (const value of ordinary) assert.deepEqual(redacted(value), value)
})
