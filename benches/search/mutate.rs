//! Random changes to a candidate. Many give a script that does not compile, which is found out quickly.

use fastrand::Rng;
use tollgate::PriceList;

use crate::candidate::Candidate;
use crate::cases;

/// The longest code.
const MOST_BYTES: usize = 4000;

/// Ways to run the code that stands for `#`.
const SETTINGS: [&str; 14] = [
    "ring[i % 8] = #",
    "ring[i % 1] = null; ring[i % 1] = #",
    "try { budget(100, () => #) } catch {}",
    "try { # } catch e { e }",
    "force(lazy #)",
    "let v = #; v.push(0); v",
    "let v = #; v[i] = 0; v.remove(i - 1); v",
    "let v = #; for k in 0..10 { v.remove(k) }; v",
    "let v = #; [v == v, v == v]",
    "let v = #; for _ in 0..10 { kept = copy(v) }; kept",
    "let v = #; for _ in 0..10 { match v { 1.5d | 'a phrase of some thirty bytes.' => 1, _ => 0 } }",
    "if i == 1 { ring[63] = # }; ring[63].len()",
    "fn down(d) { if d == 0 { # } else { [down(d - 1)] } }; down(100)",
    "for _ in 0..10 { # }",
];

const NUMBERS: [&str; 10] = ["0", "1", "-1", "n", "i", "64", "1000", "100000", "9223372036854775807", "1e300"];

pub struct Mutator {
    cases: Vec<&'static str>,
    data: Vec<&'static str>,
    builtins: Vec<&'static str>,
}

fn is_word(character: char) -> bool {
    character.is_alphanumeric() || character == '_'
}

/// Words, and each other character alone.
fn tokens(code: &str) -> Vec<&str> {
    let mut rest = code;
    let next = || {
        let first = rest.chars().next()?;
        let end =
            if is_word(first) { rest.find(|next| !is_word(next)).unwrap_or(rest.len()) } else { first.len_utf8() };
        let token;
        (token, rest) = rest.split_at(end);
        Some(token)
    };
    std::iter::from_fn(next).collect()
}

fn pick<'a>(choices: &[&'a str], random: &mut Rng) -> &'a str {
    choices[random.usize(..choices.len())]
}

/// A number up to `most`, as likely to be of one order of magnitude as of another.
fn spread(most: usize, random: &mut Rng) -> usize {
    (most as f64).powf(random.f64()) as usize
}

/// The code with one of the tokens that `fits` replaced.
fn replaced(code: &str, fits: impl Fn(&str) -> bool, by: &str, random: &mut Rng) -> String {
    let mut tokens = tokens(code);
    let places = Vec::from_iter((0..tokens.len()).filter(|&at| fits(tokens[at])));
    random.choice(places).into_iter().for_each(|at| tokens[at] = by);
    tokens.concat()
}

/// The code with a short run of its tokens there so many times.
fn repeated(code: &str, times: usize, random: &mut Rng) -> String {
    let tokens = tokens(code);
    let start = random.usize(..=tokens.len());
    let end = tokens.len().min(start + spread(30, random));
    [tokens[..start].concat(), tokens[start..end].concat().repeat(times), tokens[end..].concat()].concat()
}

impl Mutator {
    pub fn new() -> Self {
        Self {
            cases: cases::all().map(|case| case.code).collect(),
            data: cases::declarations().map(|(name, _)| name).chain(["kept"]).collect(),
            builtins: PriceList::default().listing().builtins.iter().map(|builtin| builtin.name).collect(),
        }
    }

    pub fn mutate(&self, mut candidate: Candidate, random: &mut Rng) -> Candidate {
        for _ in 0..spread(4, random) {
            match random.u32(..14) {
                0 => candidate.size = spread(30_000, random) as u64,
                1 => candidate.memory = (64 << 10) * spread(48, random),
                2 => candidate.linked = random.usize(..1000),
                3 => candidate.linked = (candidate.linked + random.usize(..60)).saturating_sub(30),
                4 => candidate.filled = [0, 740, 1000 - spread(250, random), 1000][random.usize(..4)],
                5 => {
                    candidate.depth = spread(candidate.memory / 40, random) - 1;
                    candidate.deeper = [1, 2, 3, 1000, 100_000][random.usize(..5)];
                }
                _ => {
                    let code = self.changed(&candidate.code, random);
                    candidate.code = if code.len() <= MOST_BYTES { code } else { candidate.code };
                }
            }
        }
        candidate
    }

    fn changed(&self, code: &str, random: &mut Rng) -> String {
        let is_data = |token: &str| self.data.contains(&token);
        let is_number = |token: &str| token.starts_with(|first: char| first.is_ascii_digit());
        let other = pick(&self.cases, random);
        match random.u32(..12) {
            0..3 => replaced(code, is_data, pick(&self.data, random), random),
            3 => replaced(code, is_data, &format!("({{; {other} }})"), random),
            4 => replaced(code, |token| self.builtins.contains(&token), pick(&self.builtins, random), random),
            5 => replaced(code, is_number, pick(&NUMBERS, random), random),
            6 => replaced(code, is_number, &spread(100_000, random).to_string(), random),
            7 => repeated(code, spread(300, random), random),
            8 => repeated(code, 0, random),
            9 if random.bool() => format!("{{; {code} }}; {other}"),
            9 => vec![format!("{{; {code} }}"); 4].join("; "),
            _ => pick(&SETTINGS, random).replace('#', &format!("({{; {code} }})")),
        }
    }
}
