//! No bytes make reading or restoring a journal panic or hang, and what a restored run adds to one is read back.
//!
//! Mutated bytes would hardly ever pass the checksums, so the input is also taken as edits to a real journal's entries,
//! which are then framed anew.

#![no_main]

#[path = "../../../crates/tollgate/tests/tools/frames.rs"]
mod frames;

use std::sync::LazyLock;

use tollgate::{Declaration, Engine, HostError, Journal, Json, Limits, Literal, Price, Program, Progress, Schema, Vm};

const SOURCE: &str = r#"
let all = input.ids.map(id => spawn(ask, id, LIMIT))
print(try { budget(150, () => ask(1.50d, input)) } catch e { e }, try { ask() } catch e { e })
all.map(one => try { force(one) } catch e { e.data ?? e.message })
"#;

static PROGRAM: LazyLock<Program> = LazyLock::new(|| {
    let ask = Declaration::new("ask", Price::flat(20)).parameter("a", Schema::any()).rest("more", Schema::any());
    let engine = Engine::builder().declare(ask.reply_price(Price::by_size(1, 1, 2))).constant("LIMIT", [1.5, 2.0]);
    engine.build().compile("script.toll", SOURCE).unwrap()
});

static ENTRIES: LazyLock<Vec<Vec<u8>>> = LazyLock::new(|| {
    let mut vm = vm();
    vm.set_recording(true);
    vm.start(&Json(r#"{"ids": [1, 2, 3], "price": 18446744073709551616.5, "name": "a longer text"}"#).with_decimals())
        .unwrap();
    finish(&mut vm);
    frames::entries(vm.journal().unwrap())
});

fn vm() -> Vm {
    Vm::new(&PROGRAM, Limits::default().cost(100_000).memory(1 << 20))
}

fn finish(vm: &mut Vm) {
    while let Ok(Progress::Waiting(requests)) = vm.step::<Literal>(u64::MAX) {
        let last = &requests[requests.len() - 1];
        let failure = HostError::new("no").with_data(last.arguments());
        if if last.id() == 1 { vm.fail(1, failure) } else { vm.reply(last.id(), last.arguments()) }.is_err() {
            return;
        }
    }
}

fn edited(mut edits: &[u8]) -> Vec<u8> {
    let mut entries = ENTRIES.clone();
    while let [kind, entry, at, length, rest @ ..] = edits {
        let (new, count) = (&rest[..rest.len().min(usize::from(length % 16))], entries.len());
        let entry = usize::from(*entry) % count;
        let at = usize::from(*at).min(entries[entry].len());
        let end = (at + usize::from(length / 16)).min(entries[entry].len());
        match kind % 8 {
            0 => entries.swap(entry, at % count),
            1 if count > 1 => drop(entries.remove(entry)),
            2 => entries.truncate(entry + 1),
            3 => entries.insert(at % count, entries[entry].clone()),
            _ => drop(entries[entry].splice(at..end, new.iter().copied())),
        }
        edits = &rest[new.len()..];
    }
    frames::framed(1, &entries)
}

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    let whole = edited(&[]);
    let cut = bytes.first().map_or(0, |&part| usize::from(part) * whole.len() / 255);
    for journal in [edited(bytes), [&whole[..cut], bytes].concat()].into_iter().filter_map(|it| Journal::parse(it).ok())
    {
        let (mut vm, _) = (vm(), (journal.declarations().to_json(), journal.given(), journal.exchanges()));
        if vm.restore(&journal).is_ok() {
            finish(&mut vm);
            assert!(!Journal::parse(vm.journal().unwrap()).unwrap().is_torn());
        }
    }
});
