// Scripts that try to take more than they pay for.

const loop = (setup, body) => `${setup}\nvar turn = 0\nwhile true { turn += 1\n${body} }`;
const names = (count, spell) => Array.from({ length: count }, (_, n) => spell(n));
const tower = (name) => `var ${name} = ["leaf"]\nfor _ in 0..64 { ${name} = [${name}, ${name}] }`;

/** Each does dear work in a few words, until the cost limit stops it. */
export const SLOW = {
  "a plain loop": loop("var sum = 0", "sum = (sum + turn * 5) % 1000003"),
  "a handler around the limit": "fn again() { try { while true {} } catch { again() } }\nagain()",
  "a budget above the limit": loop("", "try { budget(1 << 62, () => while true {}) } catch {}"),
  "budgets that run out": loop("", "try { budget(turn % 50, () => (0..100).sum()) } catch {}"),
  "long division": loop("var x = 2.718281828459045235360287471d", "x = 9.869604401089358618834490999d / x + 0.1d / 3d"),
  "errors on a deep stack": loop(
    "fn down(n) { if n == 0 { throw n }; down(n - 1) + 1 }",
    "try { down(20000) } catch {}",
  ),
  "wide padding": loop("", 'f"{turn:語>400000}".len()'),
  "garbage in cycles": loop("", "let ring = [[0].repeat(64)]; ring.push(ring); ring.push(() => ring)"),
  "garbage beside a large heap": loop(
    "let old = (0..60000).map(n => {n: n})",
    "old[turn * 31 % 60000].n = [[turn], str(turn)]",
  ),
  "huge powers": loop("", "(-1) ** (9223372036854775807 - turn)"),
  "dense JSON": loop(`let text = "[" + '[{},1e9,"\\\\u00e9"],'.repeat(8000) + "[]]"`, "parse_json(text)"),
  "joins of nothing": loop(
    'let blanks = [""].repeat(90000)\nlet hollow = [[]].repeat(90000)',
    'blanks.join(""); hollow.flatten()',
  ),
  "the front of a list": loop("let queue = (0..300000).to_list()", "queue.insert(0, queue.remove(0))"),
  "sorting long texts": loop(
    'let stem = "s".repeat(50000)\nlet all = (0..200).map(n => stem + str(n * 73 % 200))',
    "all.sorted()",
  ),
  "near duplicates": loop("let rows = (0..1500).map(n => [1, 2, 3, 4, 5, [n / 7]])", "rows.unique()"),
  "long keys": loop(
    'let stem = "q".repeat(700000)\nlet table = {[stem + "1"]: 1}\nlet key = stem + "1"',
    "table[key] = turn",
  ),
  "many captures": `fn go(x) { ${names(150, (n) => `var c${n} = x + ${n}`).join("; ")}
    while true { let f = () => [${names(150, (n) => `c${n}`).join(", ")}]; c0 = type(f) } }\ngo(1)`,
  "a wide frame": loop(
    `fn wide(x) { if x > 0 { return 0 }; ${names(180, (n) => `let v${n} = x * ${n}`).join("; ")}
    [${names(180, (n) => `v${n}`).join(", ")}] }`,
    "wide(turn)",
  ),
  "a map that was large": loop(
    "let m = (0..40000).map(n => [n, n]).to_map()\nfor n in 1..40000 { m.remove(n) }",
    "m[1] = 1; m.keys(); m.remove(1)",
  ),
  "ever new shapes": loop("", 'let m = {first: 1}; m[f"k{turn}"] = 2; m.last = 3'),
  "a site of many shapes": loop('let all = (0..300).map(n => {[f"k{n}"]: 0, id: n})', "all[turn % 300].id"),
  "a range past 32 bits": loop("", "(0..5000000000).sum(n => 1)"),
  "ever new regexes": loop("", 'try { regex(f"(?i)\\\\pL{{12}}{turn}") } catch {}'),
  "matches that read far": loop('let pattern = regex("x*y|x")\nlet text = "x".repeat(60000)', "pattern.find_all(text)"),
  hashing: loop('let block = "b".repeat(500000)', "hmac_sha256(block, block)"),
  "equal towers": loop(`${tower("a")}\n${tower("b")}`, "a == b"),
  spreads: loop("let long = (0..80000).to_list()", "let [_, ...rest] = [...long, ...long]"),
  "changes of case": loop('let text = "ΐßǆ".repeat(40000)', "text.upper().lower().normalized()"),
  "comparing texts": loop('let a = "z".repeat(900000)\nlet b = "z".repeat(899999) + "z"', "a < b || a != b"),
  "a growing text": loop('var text = ""', 'text = if text.len() > 500000 { "" } else { text + "ab".repeat(500) }'),
  "places in wide text": loop('let text = "é語🙂".repeat(100000)', "text[turn * 7919 % 300000]; text.slice(-3)"),
  "searching and cutting": loop(
    'let text = "aab".repeat(100000)',
    'text.contains("aaab"); text.replace("a", "aa"); text.split("b")',
  ),
  "chains of thunks": loop(
    "",
    "var chain = lazy 0\nfor _ in 0..30000 { let inner = chain; chain = lazy force(inner) + 1 }\nforce(chain)",
  ),
  "time zones": loop(
    'let zones = ["Asia/Gaza", "America/Santiago", "Pacific/Apia"]',
    'time(turn * 9999991 % 4000000000).in_zone(zones[turn % 3]).add_months(7).format("%A %Z")',
  ),
};

/** Each nests calls without end. */
export const DEEP = {
  "plain recursion": "fn f(n) { try { f(n + 1) + 1 } catch { f(n) + 1 } }\nf(0)",
  "recursion through builtins": "fn f(n) { [n].map(m => f(m + 1)) }\nf(0)",
  "recursion through thunks": "fn f(n) { force(lazy f(n + 1)) + 1 }\nf(0)",
};

const records = (name, share) => `let ${name} = (0..int(input * ${share} / 160)).map(n => [n, n, n, n, n, n, n, n])`;
const texts = (name, share) => `let ${name} = (0..int(input * ${share} / 4000)).map(n => str(n).pad_end(4000))`;
const churn = (
  kept,
  make,
) => `var ring = [0].repeat(500)\nfor n in 0..div(input, 500) { ring[n % 500] = ${make} }\n${kept}
  ring = []\nwhile true { ring.push(${make}) }`;

/** Each takes memory until the limit, which is its input, stops it. */
export const LARGE = {
  "a list that doubles": loop("var list = [0]", "list = list + list"),
  "a text that doubles": loop('var text = "ab"', "text += text"),
  "a list that grows": loop("let list = []", "list.push(turn)"),
  "two lists that grow": loop("let a = []\nlet b = []", "a.push(1); b.push(2)"),
  "ever longer texts, of which a few are kept": `let kept = []\nvar size = 256
    while true { let all = (0..div(input * 6, 10 * size + 480) + 1).map(n => "x".repeat(size))
      for n in range(0, all.len(), 8) { kept.push("p".repeat(div(size, 10))) }; size *= 2 }`,
  "a join beside a full heap": `${records("first", 0.3)}\n${texts("second", 0.25)}
    let long = ["x".repeat(3000)].repeat(div(input, 5400)).join("")\n[first, second, long, long + "!"].len()`,
  "small lists": loop("let kept = []", "kept.push([turn, [turn]])"),
  "long texts": loop("let kept = []", "kept.push(str(turn).repeat(900))"),
  "records with texts": loop("let kept = {}", "kept[turn] = {name: str(turn).repeat(60), marks: [turn].repeat(30)}"),
  "records with a little text": loop("let kept = []", "kept.push([str(turn).repeat(40), [turn].repeat(70)])"),
  "a table": loop("let table = {}", "table[turn] = turn"),
  "a text in a range": '(0..4294967298).join(",")',
  "a tower as text": `${tower("a")}\nstr(a)`,
  "a tower as JSON": `${tower("a")}\nto_json(a, 3)`,
  "a tower as the result": `${tower("a")}\na`,
  "printed lines": loop('let line = "-".repeat(300)', "print(line)"),
  "a size past 64 bits": '"wide".repeat(1 << 62)',
  "a size past 32 bits": "[0].repeat(4294967297)",
  "replacing with long text": 'let text = "a".repeat(100000)\ntext.replace("a", text)',
  "replacing by a regex": `${records("kept", 0.5)}\nlet text = "a".repeat(100000)\n[regex("a").replace(text, text), kept]`,
  "many pieces": `let text = ",".repeat(div(input, 4))\ntext.split(",")`,
  "much JSON": `parse_json("[" + "1,".repeat(div(input, 8)) + "1]")`,
  "long joins that are kept": loop(
    'let part = "p".repeat(div(input, 100))\nlet kept = []',
    'kept.push([part].repeat(45).join(""))',
  ),
  "records, then texts": `${records("kept", 0.7)}\n${texts("more", 2)}\n[kept, more].len()`,
  "texts, then records": `${texts("kept", 0.7)}\n${records("more", 2)}\n[kept, more].len()`,
  "a mix that changes": `${records("first", 0.25)}\n${texts("second", 0.55)}
    let kept = [first, second]\nwhile true { kept.push([str(kept.len()).pad_end(500), [0].repeat(160)]) }`,
  "garbage beside records": `${records("kept", 0.65)}\n${churn("", "str(kept.len()).pad_end(2000)")}`,
  "garbage beside texts": `${texts("kept", 0.7)}\n${churn("", "[kept.len()].repeat(120)")}`,
  "a deep stack of wide frames": `fn f(n) { ${names(100, (n) => `let v${n} = n + ${n}`).join("; ")}; [f(n + 1), ${names(100, (n) => `v${n}`).join(", ")}] }\nf(0)`,
  regexes: loop("let kept = []", 'kept.push(regex(f"[a-z]{{300}}{turn}"))'),
};
