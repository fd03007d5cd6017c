//! Prints the nanoseconds for each step of compiling and searching, on ordinary patterns and on the worst known.
//!
//! Run it with `cargo bench -p tollgate-primitives`. No figure should be much over three.

use std::convert::Infallible;
use std::hint::black_box;
use std::time::{Duration, Instant};

use tollgate_primitives::regex::{Mode, Pattern, Scratch, parse_steps};
use tollgate_primitives::{Regex, clip};

/// The least time that `work` takes, in nanoseconds.
fn fastest<T>(mut work: impl FnMut() -> T) -> f64 {
    let (began, mut least) = (Instant::now(), Duration::MAX);
    for round in 0.. {
        let start = Instant::now();
        black_box(work());
        least = least.min(start.elapsed());
        if round >= 3 && began.elapsed() > Duration::from_millis(40) {
            break;
        }
    }
    least.as_nanos() as f64
}

fn search(regex: &Regex, text: &str, mode: Mode) -> f64 {
    let (mut scratch, mut spent) = (Scratch::default(), 0);
    let time = fastest(|| {
        spent = 0;
        let mut pay = |steps| {
            spent += steps;
            Ok::<(), Infallible>(())
        };
        let mut matches = regex.matches(text, mode, &mut scratch);
        while let Ok(Some(_)) = matches.next(&mut pay) {}
    });
    time / spent as f64
}

fn report(pattern: &str, text: &str) {
    let parsing = fastest(|| Pattern::parse(pattern));
    print!("{:6.2}", parsing / parse_steps(pattern.len()) as f64);
    if let Ok(regex) = Regex::new(pattern) {
        let (weight, building) = (regex.weight(), fastest(|| Regex::new(pattern)) - parsing);
        let [whole, groups] = [Mode::Whole, Mode::Groups].map(|mode| search(&regex, text, mode));
        print!("{:7.2}{whole:7.2}{groups:7.2}", building / weight.build_steps as f64);
        print!("{:10}{:8}{:8}", weight.compile_steps(), weight.search, weight.captures);
    } else {
        print!("{:>47}", "refused");
    }
    println!("  {}", clip(pattern));
}

/// Characters drawn without a pattern that a branch predictor could learn.
fn noise(alphabet: impl Iterator<Item = char>, length: usize) -> String {
    let (alphabet, mut state): (Vec<_>, u64) = (alphabet.collect(), 1);
    let mut draw = || {
        state = state.wrapping_mul(6_364_136_223_846_793_005).wrapping_add(1);
        alphabet[(state >> 33) as usize % alphabet.len()]
    };
    (0..length).map(|_| draw()).collect()
}

fn ordinary() {
    let line = r#"192.0.2.10 [10/Mar/2025:14:00:01 +0000] "GET /orders/17?full=1" 200 42ms"#;
    let prose = "The quick brown fox, born 2024-03-09, jumps over 12 lazy dogs. ".repeat(20);
    report(
        r#"^(?<ip>\S+) \[(?<at>[^\]]+)\] "(?<method>[A-Z]+) (?<path>\S+)" (?<status>\d{3}) (?<ms>\d{1,6})ms$"#,
        line,
    );
    report(r"^[a-z][a-z0-9_]{2,19}$", "ada_lovelace");
    report(r"^[^@\s]+@[^@\s]+\.[a-z]{2,}$", "ada.lovelace@example.org");
    report(r"(?i)^[\w.+-]{1,64}@[\w-]+\.\w+$", "ada.lovelace@example.org");
    for pattern in [r"/\d+", r"\b\w+\b", r"(\d{4})-(\d\d)-(\d\d)", "(?i)fox|dog|cat", r"\p{Lu}\p{Ll}+", "lazy dogs"] {
        report(pattern, &prose);
    }
}

fn dear_to_search() {
    let (same, coins) = ("a".repeat(2000), noise("ab".chars(), 20_000));
    let letters = noise(('\u{80}'..'\u{800}').filter(|letter| letter.is_alphabetic()), 4000);
    for pattern in ["", "a", "(a|aa|aaa)*", r"\w{20}!", "a{1000}!", "(?:a?){1000}!", "(?:a*){12000}!", "(?:|||a){500}!"]
    {
        report(pattern, &same);
    }
    for pattern in ["(a*)".repeat(255) + "!", "(a)".repeat(255) + "!", "(?:(a?)){2000}!".into(), "()".repeat(255)] {
        report(&pattern, &same);
    }
    for pattern in ["a", "(a)", "(?:a|b)*a[ab]{20}!", "(?:(a)|(b)){20}!", "(?:aa|ab|ba|bb){20}!", "(?:a?b?){20}!"] {
        report(pattern, &coins);
    }
    for pattern in [r"\w!", r"\w{20}!", &(r"\w".repeat(1500) + "!"), r"(?:\B\w){20}!", r"(?:\B){200}.!", r"\B\B\B\B!"] {
        report(pattern, &letters);
    }
    for pattern in [r"^(?:(a)|(b))*!", r"^(?:a+b+)*!", r"^(?:b*(a+))*!", &format!("^{}[ab]*!", "(c)?".repeat(200))] {
        report(pattern, &format!("a{coins}"));
    }
    report(r"^\w*!", &letters);
    report(r"(?:\B.){20}!", &same);
    report("(?m)(?:^|$|.){20}!", &same);
    report("[A-Z]*[a-z]|[A-Z]", &"A".repeat(1000));
}

fn dear_to_compile() {
    let spaced: Vec<char> = ('\u{100}'..'\u{d000}').step_by(2).take(5000).collect();
    let names: String =
        spaced.iter().rev().filter(|name| name.is_alphabetic()).take(1900).map(|name| format!("(?<{name}>)")).collect();
    let classes: Vec<_> = spaced.iter().rev().take(2000).map(|member| format!("[0{member}]")).collect();
    let patterns = [
        names,
        classes.join("|"),
        format!("[{}]", spaced.iter().rev().collect::<String>()),
        format!("(?i)[{}]", spaced.iter().rev().collect::<String>()),
        format!("[{}]", r"\w\pN\pS".repeat(30)),
        format!("[{}\\pL]", r"\w~~\pS~~".repeat(20)),
        format!("{}{}{}", "(?:a".repeat(60), ".".repeat(4000), ")".repeat(60)),
        format!("(?i){}", "k".repeat(4000)),
        [r"\w", r"\pS"].repeat(30).join("|"),
        "(".repeat(16_000),
        "[".repeat(16_000),
        "|".repeat(16_000),
        "a".repeat(16_000),
        "a*".repeat(8000),
        "[a]".repeat(5000),
        r"\W".repeat(1000),
    ];
    let classes = r"(?i)\w{20} (?i)\p{Any} (?i)[\s\S] (?i)[\w.] (?i)\pL (?i)\p{Ll} (?i)[\pL\pC\pM\pN\pP\pS]
        (?i)[\x00-\x{FFFF}] (?i)[a-\x{600}] (?i)[[^a]b] (?i)[[:^alpha:]] (?i)[\w--a]
        \p{age=16.0} \P{Assigned} \p{Greek} .{20000}";
    for pattern in patterns.iter().map(String::as_str).chain(classes.split_whitespace()) {
        report(pattern, "aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa");
    }
}

fn main() {
    for (title, section) in
        [("ordinary", ordinary as fn()), ("dear to search", dear_to_search), ("dear to compile", dear_to_compile)]
    {
        println!("\n parse  build  whole groups   compile  search captures {title}");
        section();
    }
}
