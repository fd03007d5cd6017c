//! The bytes of a journal: those that releases have written, and those that no release would.

use tollgate::{Engine, ErrorKind, Journal, Limits, Vm};

use crate::frames::{entries, framed};
use crate::{SCRIPTS, finish, step, tools, vm};

fn journal_of(source: &str) -> Vec<u8> {
    let mut vm = vm(source);
    vm.set_recording(true);
    vm.start(&()).unwrap();
    finish(&mut vm);
    vm.journal().unwrap().to_vec()
}

fn refusal(bytes: impl Into<Vec<u8>>) -> String {
    let error = Journal::parse(bytes).unwrap_err();
    assert_eq!(error.kind(), ErrorKind::Journal);
    error.message().to_owned()
}

#[test]
fn the_journals_of_format_1_are_restored() {
    let source = include_str!("../stored/journals/1/every_entry.toll");
    let [waiting, ended] = [
        &include_bytes!("../stored/journals/1/waiting.journal")[..],
        include_bytes!("../stored/journals/1/ended.journal"),
    ];
    let [waiting, ended] = [waiting, ended].map(|bytes| Journal::parse(bytes).unwrap());
    let engine = Engine::builder().prices(ended.prices()).declare_all(&ended.declarations()).build();
    let mut vm = Vm::new(&engine.compile("every_entry.toll", source).unwrap(), Limits::default());
    vm.restore(&waiting).unwrap();
    assert_eq!(vm.requests().map(ToString::to_string).collect::<Vec<_>>(), [r#"echo("approve")"#]);
    vm.restore(&ended).unwrap();
    let (result, output, cost) = step(&mut vm, u64::MAX).unwrap_err();
    assert_eq!(format!("{output}{result}\n{cost}\n"), include_str!("../stored/journals/1/ended.txt"));
}

#[test]
fn the_refused_calls_of_format_1_are_restored() {
    let source = "[try { get('a') } catch e { e.kind }, try { budget(30, () => get(1)) } catch e { e.kind }]";
    let mut vm = vm(source);
    vm.restore(&Journal::parse(&include_bytes!("../stored/journals/1/refused.journal")[..]).unwrap()).unwrap();
    assert_eq!(finish(&mut vm).0, r#"["type", "budget"]"#);
}

#[test]
fn the_manual_describes_the_frames() {
    let bytes = journal_of(SCRIPTS[1]);
    assert_eq!(framed(1, &entries(&bytes)), bytes);
}

#[test]
fn damage_is_never_taken_for_a_torn_end_unless_it_is_in_the_last_entry() {
    let bytes = journal_of(SCRIPTS[1]);
    let all = entries(&bytes);
    let last = framed(1, &all[..all.len() - 1]).len();
    for (at, bit) in (0..bytes.len()).flat_map(|at| (0..8).map(move |bit| (at, bit))) {
        let mut damaged = bytes.clone();
        damaged[at] ^= 1 << bit;
        match Journal::parse(damaged) {
            Ok(journal) => assert!(at >= last && journal.as_bytes() == &bytes[..last], "{at} {bit}"),
            Err(error) => {
                assert!(error.kind() == ErrorKind::Journal && (at < 20 || !error.message().contains("ends before")))
            }
        }
    }
    let (second, third) = (framed(1, &all[..1]).len(), framed(1, &all[..2]).len());
    assert_eq!(
        refusal([&bytes[..second], &bytes[third..]].concat()),
        format!("entry 2 of the journal, at byte {second}, is damaged")
    );
    assert!(refusal([&bytes[..], &bytes].concat()).ends_with("is damaged"));
}

#[test]
fn other_files_and_later_formats_are_named() {
    let all = entries(&journal_of("1"));
    assert_eq!(refusal("{}"), "this is no Tollgate journal");
    assert_eq!(refusal(framed(2, &all)), "the journal is in format 2, and this release reads formats up to 1");
    let later = replaced(&all[0], b"v1", b"v9");
    assert_eq!(
        refusal(framed(1, &[later])),
        r#"the journal is under the price list "v9", which this release does not have"#
    );
    assert!(refusal(framed(1, &[all[1].clone()])).ends_with("makes no sense"));
}

fn replaced(entry: &[u8], old: &[u8], new: &[u8]) -> Vec<u8> {
    let at = entry.windows(old.len()).position(|part| part == old).unwrap();
    [&entry[..at], new, &entry[at + old.len()..]].concat()
}

#[test]
fn a_divergence_says_where() {
    let source = "let a = echo('one')\necho(a[0] + '!')";
    let mut all = entries(&journal_of(source));
    let reply = all.iter().position(|entry| entry[2..].starts_with(b"reply")).unwrap();
    all[reply] = replaced(&all[reply], b"one", b"two");
    let error = vm(source).restore(&Journal::parse(framed(1, &all)).unwrap()).unwrap_err();
    assert_eq!((error.kind(), error.location().unwrap().line), (ErrorKind::Journal, 2));
    let words = [
        "departs from its journal after 1 host call",
        r#"it calls `echo("two!")`"#,
        r#"recorded run calls `echo("one!")`"#,
    ];
    assert!(words.iter().all(|part| error.message().contains(part)), "{error}");

    all[reply] = replaced(&all[reply], b"\x81\x63two", b"\x80");
    let error = vm(source).restore(&Journal::parse(framed(1, &all)).unwrap()).unwrap_err();
    assert!(error.kind() == ErrorKind::Journal && error.message().contains("it fails with kind `index`"), "{error}");
}

#[test]
fn no_entries_make_restoring_panic_or_hang() {
    let (mut random, mut restored) = (fastrand::Rng::with_seed(3), 0);
    for source in SCRIPTS {
        let program = tools().build().compile("test.toll", source).unwrap();
        let (whole, mut vm) = (entries(&journal_of(source)), Vm::new(&program, Limits::default().cost(20_000)));
        for _ in 0..600 {
            let mut all = whole.clone();
            for _ in 0..random.usize(1..3) {
                let (at, other) = (random.usize(..all.len()), random.usize(..all.len()));
                let byte = random.usize(..all[at].len());
                match random.u8(..6) {
                    0 => all.swap(at, other),
                    1 if at > 0 => drop(all.remove(at)),
                    2 => all.truncate(at + 1),
                    3 => all[at][byte] = random.u8(..),
                    4 => all[at][byte] = all[at][byte].wrapping_add(1),
                    _ => drop(all[at].splice(byte..=byte, [0x1b].into_iter().chain([0xff; 8]))),
                }
            }
            if Journal::parse(framed(1, &all)).and_then(|journal| vm.restore(&journal)).is_ok() {
                restored += 1;
                while let Ok(requests) = step(&mut vm, 50) {
                    requests.into_iter().flatten().for_each(|request| vm.reply(request.id(), &[1]).unwrap());
                }
                // Whatever it has added to the journal must be read back.
                assert!(!Journal::parse(vm.journal().unwrap()).unwrap().is_torn());
            }
        }
    }
    assert!(restored > 500, "{restored}");
}
