//! Caps, charges and refusals.

use tollgate_primitives::regex::{
    MAX_GROUPS, MAX_NESTING, MAX_PATTERN_BYTES, Mode, Scratch, Weight, parse_steps, weigh,
};
use tollgate_primitives::{ErrorKind, Regex};

use crate::regex_matching::{find_all, metered};

const _: () = {
    const fn shareable<T: Send + Sync>() {}
    shareable::<Regex>();
    shareable::<Scratch>();
};

fn is_refused(pattern: &str) -> bool {
    Regex::new(pattern).is_err_and(|error| error.kind == ErrorKind::Value && error.message.len() < 200)
}

#[test]
fn mistakes_are_value_errors() {
    for pattern in ["(", "[a", "(?=a)", r"(a)\1", r"\p{Nonsense}", r"(?-u:\xff)", "(?-u:.)", "a{2,1}"] {
        assert!(is_refused(pattern), "{pattern}");
    }
    assert_eq!(Regex::new("(").unwrap_err().message, r#""(" is not a usable regex: a `(` is never closed"#);
}

#[test]
fn each_cap_holds_at_its_boundary() {
    let longest_repeat =
        (Weight::MAX.search - weigh("").unwrap().search) / (weigh("aa").unwrap().search - weigh("a").unwrap().search);
    let patterns = |extra: usize| {
        [
            "a".repeat(MAX_PATTERN_BYTES + extra),
            "()".repeat(MAX_GROUPS + extra),
            format!("a{}", "?".repeat(2 * (MAX_NESTING as usize + extra))),
            format!("a{{{}}}", longest_repeat + extra as u64),
        ]
    };
    for (within, beyond) in patterns(0).iter().zip(patterns(1)) {
        assert_eq!(Regex::new(within).unwrap().weight(), &weigh(within).unwrap());
        assert!(is_refused(&beyond));
    }
    assert_eq!(parse_steps(usize::MAX), parse_steps(0));
}

#[test]
fn short_patterns_that_are_huge_are_refused_unbuilt() {
    let folding = r"(?i)\p{Any}".repeat(100);
    let nested = format!("{}a{}", "(".repeat(40), "){4294967295}".repeat(40));
    for pattern in ["((a{100}){100}){100}", "(?:){4294967295}", &folding, &nested, &r"\w".repeat(8000)] {
        assert_eq!(weigh(pattern).unwrap_err().kind, ErrorKind::Value);
    }
}

#[test]
fn deep_patterns_fit_half_of_the_smallest_stack() {
    let search = || {
        for (open, close) in [("(", ")"), ("(?:b|", ")"), ("(b?", ")+"), ("(?:b|c?", ")*"), ("[a", "]"), ("[a&&", "]")]
        {
            let nest = |depth: usize| format!("{}a{}", open.repeat(depth), close.repeat(depth));
            let deepest = (1..).map_while(|depth| weigh(&nest(depth)).ok().map(|_| depth)).last().unwrap();
            assert!(deepest >= MAX_NESTING as usize / 4 - 1);
            assert_eq!(find_all(&Regex::new(&nest(deepest)).unwrap(), "a", &mut Scratch::default()).0.len(), 1);
            assert!(is_refused(&nest(1500)));
        }
    };
    std::thread::Builder::new().stack_size(1 << 20).spawn(search).unwrap().join().unwrap();
}

#[test]
fn a_refusal_ends_a_quadratic_search() {
    let (regex, text) = (Regex::new("[A-Z]*[a-z]|[A-Z]").unwrap(), "A".repeat(1_000_000));
    let mut spent = 0;
    let mut pay = |steps| {
        assert!(spent <= 100_000 && steps < 4096);
        spent += steps;
        if spent <= 100_000 { Ok(()) } else { Err("stop") }
    };
    let mut scratch = Scratch::default();
    assert_eq!(regex.matches(&text, Mode::Whole, &mut scratch).next(&mut pay), Err("stop"));
    assert_eq!(find_all(&regex, "AbA", &mut scratch), find_all(&regex, "AbA", &mut Scratch::default()));
}

#[test]
fn a_search_pays_only_for_what_it_reads() {
    let steps = |pattern, text: &str| {
        metered(|mut pay| Regex::new(pattern).unwrap().find(text, &mut Scratch::default(), &mut pay)).1
    };
    let long = format!("ab{}", "c".repeat(10_000));
    assert_eq!(steps("a", &long), steps("a", "ab"));
    assert_eq!(steps("^x", &long), steps("^x", "ab"));
    assert_eq!(steps("x", &long), weigh("x").unwrap().first_match_steps(Mode::Whole, long.len() as u64));
}

#[test]
fn the_bound_is_linear_unless_a_pattern_can_read_far_past_a_match() {
    let growth = |pattern| {
        let weight = weigh(pattern).unwrap();
        weight.all_matches_steps(Mode::Whole, 1_000_000) / weight.all_matches_steps(Mode::Whole, 1000)
    };
    for pattern in [r"/\d+", r"\d+(\.\d+)?", "cat|dog", r"^\w+@", "a*", r"(\w+)=(\d+)"] {
        assert!(growth(pattern) <= 1001, "{pattern}");
    }
    assert!(growth("[A-Z]*[a-z]|[A-Z]") > 900_000);
    for pattern in ["a+=[a=]*z|a", "a+=(?:[a=]*z)?"] {
        assert!(growth(pattern) > 100_000, "{pattern}");
    }
    assert_eq!(Weight::MAX.replace_steps(u64::MAX, u64::MAX), u64::MAX);
}

#[test]
fn a_replacement_keeps_within_its_memory() {
    let regex = Regex::new("a").unwrap();
    let replace = |template: &str, max_bytes| {
        let hold = |bytes: usize| if bytes <= max_bytes { Ok(()) } else { Err(()) };
        regex.replace("aaaa", template, &mut Scratch::default(), &mut |_| Ok(()), hold).ok()
    };
    assert_eq!(replace(&"x".repeat(1000), 4100), Some("x".repeat(4000)));
    assert_eq!(replace(&"x".repeat(1000), 3999), None);
    assert_eq!(replace(&"$9".repeat(1000), 1000), None);
}

#[test]
fn charges_never_move() {
    let charges = [
        r"",
        r"/\d+",
        r"(?i)\w{20}",
        r"^[a-z][a-z0-9_]{2,19}$",
        r"(a|aa|aaa)*",
        r"\b(?<word>\p{Lu}\w*)",
        r"(?i)[^\x{100}-\x{200}--\p{sc=Greek}]",
        r"^(\S+) \[([^\]]+)\]",
    ]
    .map(|pattern| {
        let regex = Regex::new(pattern).unwrap();
        let replacing =
            metered(|mut pay| regex.replace("Ab [é/12] aaa", "<$1>", &mut Scratch::default(), &mut pay, |_| Ok(())));
        let weight = regex.weight();
        [weight.parse_steps, weight.build_steps, weight.search, weight.captures, replacing.1]
    });
    assert_eq!(
        charges,
        [
            [200, 960, 4, 4, 483],
            [400, 1816, 10, 10, 243],
            [700, 5320, 64, 64, 1010],
            [1301, 3382, 11, 11, 72],
            [750, 2984, 22, 31, 1117],
            [1201, 8272, 21, 26, 516],
            [2005, 7459902, 7, 7, 646],
            [1151, 2937, 11, 16, 252]
        ]
    );
}
